#include "apps/runner/converted.hpp"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <numeric>

#include "apps/data/proto_files.hpp"
#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

void check_elements(const Datum& datum, const core::Port& port, const fs::path& file) {
  for (size_t i = 0; i < datum.arrays.size(); ++i) {
    const int32_t wanted = port.type.key != 0 && i % 2 == 0 ? port.type.key : port.type.element;
    if (datum.arrays[i].element == wanted) continue;
    core::refuse("{} holds {}, but input {} takes {}", file.string(), print_type(datum.arrays[i]),
                 core::quote(port.name), core::element_type(wanted).name);
  }
}

}  // namespace

Converted convert_to_run(const fs::path& file, const core::Options& options,
                         const core::Registry& registry, const fs::path& weights) {
  core::Conversion conversion(file, options, registry);
  core::Generated generated = conversion.generate();
  core::write_file(weights, generated.weights);
  boost::erase_first(generated.source, fmt::format("#include \"{}.hpp\"", generated.name));
  Converted model{.class_name = generated.class_name,
                  .inputs = generated.inputs,
                  .outputs = generated.outputs,
                  .input_files = conversion.model().input_positions,
                  .code = generated.header + generated.source,
                  .sources = {},
                  .libraries = {},
                  .weights = weights};
  // A model that is cut has inputs that the file does not have.
  if (std::ranges::count(model.input_files, -1) > 0) {
    std::iota(model.input_files.begin(), model.input_files.end(), 0);
  }
  for (const auto& [path, text] : generated.library) {
    if (path.ends_with(".cpp")) model.sources.insert(path);
  }
  for (const auto& [package, target] : generated.packages) {
    model.libraries.insert(target.substr(target.rfind(':') + 1));
  }
  return model;
}

std::vector<Datum> read_inputs(const Converted& model, const fs::path& folder) {
  std::vector<Datum> inputs;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    const core::Port& port = model.inputs[i];
    const fs::path file = data_file(folder, "input", static_cast<size_t>(model.input_files[i]));
    if (fs::exists(file)) {
      check_elements(inputs.emplace_back(read_datum(file, port.type)), port, file);
    } else if (port.type.optional) {
      inputs.push_back({.container = port.type.container, .present = false});
    } else {
      core::refuse("input {} needs the file {}", core::quote(port.name), file.string());
    }
  }
  return inputs;
}

}  // namespace onnxconv::apps
