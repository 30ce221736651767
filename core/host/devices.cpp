// The host functions that lowerings use.
#include <unordered_map>

#include "core/emit/step_writer.hpp"
#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/formulas.hpp"
#include "core/ir/term_printer.hpp"

namespace onnxconv::core {
namespace {

oc_text target(Session& session) {
  return to_text(session.model.target != nullptr ? session.model.target->name : "");
}

int32_t is_on_device([[maybe_unused]] Session& session, oc_node* node) {
  return from_handle(node).lowering != nullptr ? 1 : 0;
}

oc_text add_shader(Session& session, oc_text name, oc_text text) {
  if (session.writer == nullptr || session.node.lowering == nullptr) {
    refuse("its plugin added a shader outside the emit of a lowering");
  }
  return session.keep_text(session.writer->add_shader(to_view(name), to_view(text)));
}

oc_text kernel_text(Session& session, oc_text file) {
  const std::string_view* text =
      session.model.registry->source("onnxconv/kernels/" + std::string(to_view(file)));
  return to_text(text != nullptr ? *text : "");
}

const oc_text* formula_steps(Session& session, oc_text piece, size_t* count) {
  TermTable& table = session.model.terms;
  const Term& formula = *as_formula(table, table.read(to_view(piece)));
  std::unordered_map<const Term*, std::string> names;
  const auto name_of = [&](const Term& term) {
    const auto found = names.find(&term);
    return found != names.end() ? std::optional(found->second) : std::nullopt;
  };
  std::vector<oc_text> steps;
  for (const Term* term : distinct_terms(formula)) {
    if (term->kind != Term::Kind::operation && term != &formula) continue;
    steps.push_back(session.keep_text(print_term(*term, name_of)));
    names[term] = fmt::format("@{}", steps.size() - 1);
  }
  *count = steps.size();
  return session.keep(std::move(steps));
}

}  // namespace

const oc_devices_extension& devices_extension() {
  static constexpr oc_devices_extension table{guarded<target>, guarded<is_on_device>,
                                              guarded<add_shader>, guarded<kernel_text>,
                                              guarded<formula_steps>};
  return table;
}

}  // namespace onnxconv::core
