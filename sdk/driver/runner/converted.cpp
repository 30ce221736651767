#include "sdk/driver/runner/converted.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <numeric>

#include "core/convert.hpp"
#include "core/files.hpp"
#include "core/import/importer.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

namespace {

std::vector<UntakenInput> untaken_inputs(const core::Importer& importer) {
  std::vector<UntakenInput> inputs;
  for (const core::DroppedInput& input : importer.dropped_inputs()) {
    const bool is_fixed = input.reason == core::DroppedInput::Reason::fixed;
    inputs.push_back(
        {input.name, input.reason, input.position, is_fixed ? to_array(*input.value) : Array()});
  }
  return inputs;
}

// Those of the file, and those that functions add as they are expanded.
std::vector<std::string> inner_values(const core::Conversion& conversion) {
  std::vector<std::string> names = conversion.importer().computed_values();
  for (const core::Node* node : conversion.model().main.nodes) {
    for (const core::Value* output : node->outputs) {
      if (output != nullptr) names.push_back(output->name);
    }
  }
  return names;
}

// Each is named after its text, since models of one name are compiled together.
void take_shaders(const core::Generated& generated, Converted& model) {
  for (const auto& [name, text] : generated.companions) {
    if (!name.ends_with(".comp")) continue;
    const std::string own_name = fmt::format("shader_{:.12}.comp", cache_key({text}));
    boost::replace_all(model.code, fmt::format("#include \"{}.inc\"", name),
                       fmt::format("#include \"{}.inc\"", own_name));
    model.shaders[own_name] = text;
  }
}

}  // namespace

Converted convert_to_run(const fs::path& file, const core::Options& options,
                         const core::Registry& registry, const fs::path& weights,
                         const std::string& task) {
  const Progress progress(options.prints() ? "" : task);
  core::Conversion conversion(file, options, registry);
  return convert_to_run(conversion, weights);
}

Converted convert_to_run(core::Conversion& conversion, const fs::path& weights) {
  // Rewrites hide what the file's own ops tell.
  std::vector<InputFacts> facts = input_facts(conversion.model());
  std::vector<std::string> random = random_sources(conversion.model());
  std::vector<UntakenInput> untaken = untaken_inputs(conversion.importer());
  std::vector<std::string> inner = inner_values(conversion);
  core::Generated generated = conversion.generate();
  core::write_file(weights, generated.weights);
  std::string code = generated.source;
  for (const auto& [name, text] : generated.companions) {
    boost::replace_first(code, fmt::format("\n#include \"{}\"\n", name), "\n" + text);
  }
  code.insert(0, generated.header);
  const std::string c_header = generated.companions[generated.name + "_c.h"];
  if (!c_header.empty()) {
    code += c_header + generated.companions.at(generated.name + "_c.cpp");
    boost::erase_first(code, fmt::format("#include \"{}_c.h\"", generated.name));
  }
  const std::string include = fmt::format("#include \"{}.hpp\"", generated.name);
  boost::erase_all(code, include);
  const std::string embedding = generated.companions[generated.name + "_weights.cpp"];
  Converted model{.name = generated.name,
                  .class_name = generated.class_name,
                  .inputs = generated.inputs,
                  .outputs = generated.outputs,
                  .input_files = conversion.model().input_positions,
                  .untaken_inputs = std::move(untaken),
                  .declared_outputs = conversion.importer().declared_outputs(),
                  .inner_values = std::move(inner),
                  .input_facts = std::move(facts),
                  .random_sources = std::move(random),
                  .code = std::move(code),
                  .embedding = boost::replace_first_copy(embedding, include, generated.header),
                  .c_header = c_header,
                  .sources = {},
                  .libraries = {},
                  .weights = weights,
                  .device = generated.device,
                  .device_steps = generated.device_steps,
                  .fallbacks = generated.fallbacks};
  take_shaders(generated, model);
  // A model that is cut has inputs that the file does not have.
  if (std::ranges::count(model.input_files, -1) > 0) {
    std::iota(model.input_files.begin(), model.input_files.end(), 0);
    for (UntakenInput& input : model.untaken_inputs) {
      input.file = -1;
    }
  }
  for (const auto& [path, text] : generated.library) {
    if (path.ends_with(".cpp")) model.sources.insert(path);
  }
  for (const auto& [package, target] : generated.packages) {
    model.libraries.insert(target.substr(target.rfind(':') + 1));
  }
  return model;
}

}  // namespace onnxconv::driver
