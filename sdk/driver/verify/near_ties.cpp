#include "sdk/driver/verify/near_ties.hpp"

#include <algorithm>
#include <iterator>

#include "core/ir/element.hpp"

namespace onnxconv::driver {
namespace {

bool can_move(const Datum& scores) {
  return core::element_type(scores.arrays[0].element).is_float && !holds_nan(scores);
}

bool agree(const Values& theirs, const Values& ours, double max_error) {
  return std::ranges::all_of(ours, [&](const auto& entry) {
    const auto found = theirs.find(entry.first);
    return found != theirs.end() &&
           compare(found->second, entry.second, {.max_error = max_error}).mismatch.empty();
  });
}

}  // namespace

std::optional<TiedReference> reference_in_our_order(const Subject& subject,
                                                    const SourceGraph& graph,
                                                    const Converted& model, const Values& inputs,
                                                    const TrialSettings& settings) {
  if (settings.max_error == 0) return std::nullopt;
  Names wanted;
  std::ranges::transform(model.outputs, std::back_inserter(wanted), &core::Port::name);
  Names ranked = ranked_values(graph.part(wanted));
  std::erase_if(ranked, [&](const std::string& name) {
    return graph.is_constant(name) || inputs.contains(name);
  });
  if (ranked.empty()) return std::nullopt;

  // With the outputs, the model is fused much as it was.
  for (const std::string& name : ranked) {
    if (std::ranges::count(wanted, name) == 0) wanted.push_back(name);
  }
  Values ours = compute(subject, wanted, inputs, settings).values;
  std::erase_if(ours,
                [&](const auto& entry) { return std::ranges::count(ranked, entry.first) == 0; });

  // Half of the tolerance moves the scores, and half is left for the outputs.
  const double half = settings.max_error / 2;
  TieBreak ties{ours, half};
  std::erase_if(ties.scores, [](const auto& entry) { return !can_move(entry.second); });
  if (ties.scores.empty()) return std::nullopt;
  // The scores are checked against this run, since a later choice may rank what an earlier chose.
  Values theirs = run_onnxruntime(graph, model, inputs, wanted, settings.seconds, ties);
  if (!agree(theirs, ours, settings.max_error)) return std::nullopt;
  return TiedReference{std::move(theirs), {.max_error = half}};
}

}  // namespace onnxconv::driver
