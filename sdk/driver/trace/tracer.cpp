// A value that is made an output cannot be fused away, so looking at every value hides the faults
// of rewrites. The search therefore looks first at the values that the rewritten graph still has,
// and only then, without rewrites, at those between the last that are right and the first wrong
// one.
#include "sdk/driver/trace/tracer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>

#include "core/convert.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/driver/system/progress.hpp"
#include "sdk/driver/trace/rewrite_search.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

// What a conversion makes of a model.
struct Survey {
  /// Of the values that are not folded.
  std::map<std::string, core::Type> types;
  /// The values that outlast the rewrites, by the names that they took over.
  NameSet kept;
  /// The ops that run, with their plugins.
  Names ops;
};

Survey survey(const Subject& subject, const core::Registry& registry) {
  const Progress progress("tracing");
  core::Conversion conversion(subject.file, subject.options, registry);
  const core::Graph& main = conversion.model().main;
  Survey result;
  for (const core::Node* node : main.nodes) {
    for (const core::Value* value : node->outputs) {
      if (value != nullptr) result.types[value->name] = value->type;
    }
  }
  for (const core::Value* input : main.inputs) {
    result.types[input->name] = input->type;
  }
  conversion.generate();
  for (const core::Node* node : main.nodes) {
    for (const core::Value* value : node->outputs) {
      if (value != nullptr) result.kept.insert(value->name);
    }
    const core::Plugin& plugin = *node->implementation->plugin;
    const std::string op = fmt::format("{} of the plugin {}", node->op,
                                       plugin.built_in ? plugin.name : plugin.file.string());
    if (std::ranges::count(result.ops, op) == 0) result.ops.push_back(op);
  }
  return result;
}

// Inference may be what is wrong, and a function's inner value may have an outer one's name.
core::Type type_that_fits(core::Type inferred, const Datum& datum) {
  if (datum.container != OC_TENSOR || !datum.present) return inferred;
  const core::Type exact = core::fixed_type(datum.arrays[0].element, datum.arrays[0].dims);
  const auto fits = [](core::Dim a, core::Dim b) { return !a.is_constant() || a == b; };
  const bool shape_fits =
      !inferred.shape || std::ranges::equal(*inferred.shape, *exact.shape, fits);
  return inferred.element == exact.element && shape_fits ? inferred : exact;
}

Names values_of(const Part& part) {
  Names values;
  for (const SourceNode* node : part.nodes) {
    values.insert(values.end(), node->outputs.begin(), node->outputs.end());
  }
  return values;
}

NameSet as_set(const Names& names) { return {names.begin(), names.end()}; }

// Those of a model's options that hold for any part of it, and the same as the command takes them.
core::Options for_a_part(const core::Options& whole, bool rewrite) {
  core::Options options;
  options.rewrite = rewrite;
  options.device = whole.device;
  options.check_shapes = whole.check_shapes;
  options.disabled_rewrites = whole.disabled_rewrites;
  options.plugin_options = whole.plugin_options;
  return options;
}

Words as_words(const core::Options& options) {
  Words words;
  if (!options.rewrite) words.emplace_back("-O0");
  if (options.device != "cpu") words.push_back("--device=" + options.device);
  if (options.check_shapes) words.emplace_back("--check-shapes");
  for (const std::string& name : options.disabled_rewrites) {
    words.push_back("--disable-rewrite=" + name);
  }
  for (const auto& [name, value] : options.plugin_options) {
    words.push_back(fmt::format("--plugin-option={}={}", name, value));
  }
  return words;
}

// A part whose output is wrong, although its inputs are right.
struct Suspect {
  Part part;
  Trial trial;

  const std::string& value() const { return part.outputs[0]; }
};

// A part as a model of its own.
struct Excerpt {
  Part part;
  Subject subject;
  /// Those of the part's inputs that did not become initializers.
  Names inputs;
};

class Tracer {
 public:
  Tracer(const Subject& whole, const SourceGraph& graph, Trials& trials)
      : whole_(whole),
        graph_(graph),
        settings_(trials.settings()),
        trials_(trials),
        survey_(survey(whole, settings_.registry)),
        scratch_(fs::temp_directory_path()) {}

  Finding find(const Names& outputs) {
    Names probes = values_of(graph_.part(outputs));
    const NameSet final_values = as_set(outputs);
    std::erase_if(probes, [&](const std::string& name) {
      return !final_values.contains(name) &&
             (!survey_.kept.contains(name) || graph_.is_constant(name));
    });
    const std::vector<Suspect> suspects = locate(whole_, trials_.fetch(probes));
    if (suspects.empty()) {
      return {.message = "No node can be named: the outputs are wrong only when all are computed."};
    }
    // An earlier suspect may be harmless: a value that rounds the other way, say.
    for (const Suspect& suspect : suspects) {
      const Excerpt alone = excerpt(suspect.part, whole_.options.rewrite);
      const Trial trial = trials_.run(alone.subject, alone.part.outputs);
      if (trial.failed()) return narrow(alone, trial);
    }
    return blame_context(suspects[0]);
  }

  bool has_case() const { return smallest_.has_value(); }

  void write_case(const fs::path& folder) const {
    const fs::path data = folder / "test_data_set_0";
    const auto write = [&](const char* kind, size_t index, const std::string& name) {
      write_datum(data_file(data, kind, index), trials_.known(name), type_of(name).optional, name);
    };
    write("output", 0, smallest_->part.outputs[0]);
    for (size_t i = 0; i < smallest_->inputs.size(); ++i) {
      write("input", i, smallest_->inputs[i]);
    }
    const auto options = boost::json::value_from(as_words(smallest_->subject.options));
    const boost::json::object settings{{"max_error", settings_.max_error}, {"options", options}};
    core::write_file(folder / "data.json", boost::json::serialize(settings) + "\n");
    fs::copy_file(smallest_->subject.file, folder / "model.onnx");
  }

 private:
  // The first few probes that are wrong while those that they are computed from are right.
  std::vector<Suspect> locate(const Subject& subject, const Names& probes, NameSet given = {}) {
    constexpr size_t most_suspects = 4;
    if (probes.empty()) return {};
    given.insert(probes.begin(), probes.end());
    const Trial trial = trials_.run(subject, probes);
    if (!trial.failure.empty() || !trial.failed()) return bisect(subject, probes, given);
    std::vector<Suspect> suspects;
    const auto is_wrong = [&](const std::string& name) { return trial.is_wrong(name); };
    for (const std::string& probe : probes) {
      if (!is_wrong(probe) || suspects.size() == most_suspects) continue;
      Part part = graph_.part({probe}, given);
      if (std::ranges::none_of(part.inputs, is_wrong)) suspects.push_back({std::move(part), trial});
    }
    return suspects;
  }

  // For code that gives no values at all, or goes wrong only while nothing keeps its buffers alive.
  std::vector<Suspect> bisect(const Subject& subject, Names open, const NameSet& given) {
    std::vector<Suspect> earliest;
    while (!open.empty()) {
      const std::string middle = open[open.size() / 2];
      Trial trial = trials_.run(subject, {middle});
      const bool failed = trial.failed();
      if (failed) earliest = {{graph_.part({middle}, given), std::move(trial)}};
      const NameSet behind = as_set(values_of(graph_.part({middle})));
      std::erase_if(open, [&](const std::string& name) {
        return name == middle || behind.contains(name) != failed;
      });
    }
    return earliest;
  }

  // Looks between the nodes of a part that fails alone.
  Finding narrow(const Excerpt& group, const Trial& trial) {
    smallest_ = group;
    Subject plain = group.subject;
    plain.options.rewrite = false;
    if (group.subject.options.rewrite && !trials_.run(plain, group.part.outputs).failed()) {
      Finding finding = report("rewrite", {group.part, trial});
      finding.message += fmt::format(
          "\nThe fault appears only with rewrites, which -O0 leaves out. They put in {}.",
          fmt::join(survey(group.subject, settings_.registry).ops, ", "));
      blame_rewrite(group.subject, finding);
      return finding;
    }
    const Names inner = trials_.fetch(values_of(group.part));
    for (const Suspect& suspect : locate(plain, inner, as_set(group.part.inputs))) {
      const Excerpt alone = excerpt(suspect.part, false);
      const Trial own = trials_.run(alone.subject, alone.part.outputs);
      if (!own.failed()) continue;
      smallest_ = alone;
      return blame_nodes({alone.part, own});
    }
    return blame_nodes({group.part, trial});
  }

  Finding blame_nodes(const Suspect& suspect) {
    Finding finding = report("node", suspect);
    const Names ops = survey(smallest_->subject, settings_.registry).ops;
    finding.message += "\nThis happens on the reference's own inputs";
    finding.message +=
        ops.empty() ? ", by folding." : fmt::format(", with {}.", fmt::join(ops, ", "));
    return finding;
  }

  Finding blame_context(const Suspect& suspect) {
    Finding finding = report("context", suspect);
    finding.message += "\nOn the reference's own inputs the result is right.";
    std::optional<double> inherited;
    for (const std::string& name : suspect.part.inputs) {
      if (!suspect.trial.values.contains(name)) continue;
      inherited = std::max(inherited.value_or(0), suspect.trial.values.at(name).error);
    }
    finding.message +=
        inherited > 0 ? fmt::format(
                            " Ours have an error of {:.1e}, which may have added up or been "
                            "magnified here, as by rounding. A lower --max-error finds its source.",
                            *inherited)
                      : " So the fault involves the steps before it.";
    Subject plain = whole_;
    plain.options.rewrite = false;
    if (whole_.options.rewrite && !trials_.run(plain, suspect.part.outputs).failed()) {
      finding.message += " With -O0 the value is right.";
      blame_rewrite(whole_, finding);
    }
    smallest_ = excerpt(graph_.part(suspect.part.outputs), whole_.options.rewrite);
    return finding;
  }

  void blame_rewrite(const Subject& subject, Finding& finding) {
    Culprit culprit = find_faulty_rewrite(subject, {finding.value}, trials_);
    finding.rewrites = std::move(culprit.rewrites);
    finding.message += culprit.message;
  }

  Finding report(const char* cause, const Suspect& suspect) const {
    constexpr size_t most_listed = 12;
    Finding finding{cause, suspect.value()};
    Names lines;
    for (const SourceNode* node : suspect.part.nodes) {
      const auto is_computed = [&](const std::string& name) {
        return survey_.types.contains(name);
      };
      if (node != suspect.part.nodes.back() && std::ranges::none_of(node->outputs, is_computed)) {
        continue;
      }
      finding.nodes.push_back(node->name);
      lines.push_back(node->description);
    }
    if (lines.size() > most_listed) {
      lines[0] = fmt::format("{} nodes before these", lines.size() - most_listed + 1);
      lines.erase(lines.begin() + 1, lines.end() - (most_listed - 1));
    }
    finding.message = lines.size() == 1
                          ? fmt::format("The first to diverge is {}.", lines[0])
                          : fmt::format("The first to diverge are these, taken together:\n  {}",
                                        fmt::join(lines, "\n  "));
    if (!suspect.trial.failure.empty()) {
      finding.message += "\nThe code fails there: " + suspect.trial.failure;
      return finding;
    }
    const Comparison& comparison = suspect.trial.values.at(suspect.value());
    finding.error = comparison.error;
    finding.message +=
        fmt::format("\nvalue {}: {}", core::quote(finding.value), comparison.mismatch);
    return finding;
  }

  core::Type type_of(const std::string& name) const {
    const auto inferred = survey_.types.find(name);
    return type_that_fits(inferred != survey_.types.end() ? inferred->second : core::Type(),
                          trials_.known(name));
  }

  Excerpt excerpt(const Part& part, bool rewrite) {
    const fs::path file = scratch_.path() / fmt::format("{}/model.onnx", excerpts_++);
    Excerpt result{part, {file, for_a_part(whole_.options, rewrite)}, {}};
    Surroundings surroundings;
    surroundings.types[part.outputs[0]] = type_of(part.outputs[0]);
    for (const std::string& name : part.inputs) {
      if (graph_.is_constant(name) && type_of(name).is_tensor()) {
        surroundings.constants[name] = trials_.known(name);
      } else {
        surroundings.types[name] = type_of(name);
        result.inputs.push_back(name);
      }
    }
    graph_.write(part, surroundings, result.subject.file);
    return result;
  }

  const Subject& whole_;
  const SourceGraph& graph_;
  const TrialSettings& settings_;
  Trials& trials_;
  Survey survey_;
  core::ScratchFolder scratch_;
  int excerpts_ = 0;
  /// The smallest part that is known to fail.
  std::optional<Excerpt> smallest_;
};

}  // namespace

Finding trace(const Subject& whole, const SourceGraph& graph, Names outputs, Trials trials,
              const fs::path& repro) {
  outputs = trials.fetch(outputs);
  if (outputs.empty()) core::refuse("the reference has none of the outputs");
  if (!trials.run(whole, outputs).failed()) {
    return {
        .cause = "reference",
        .message = fmt::format("The outputs are those of ONNX Runtime, within --max-error {}. So "
                               "the test data differ from both, or their tolerance is too strict.",
                               trials.settings().max_error)};
  }
  Tracer tracer(whole, graph, trials);
  Finding finding = tracer.find(outputs);
  if (!repro.empty() && tracer.has_case()) {
    tracer.write_case(repro);
    finding.message += fmt::format("\nThe failing case is in {}.", repro.string());
  }
  return finding;
}

}  // namespace onnxconv::driver
