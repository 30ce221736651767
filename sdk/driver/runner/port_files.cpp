#include "sdk/driver/runner/port_files.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/npy.hpp"
#include "sdk/driver/data/proto_files.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;
using core::Port;

fs::path numbered_input(const Converted& model, const fs::path& folder, size_t index) {
  return data_file(folder, "input", static_cast<size_t>(model.input_files[index]));
}

bool shares_npy_file(const Port& port, const std::vector<Port>& ports) {
  return std::ranges::any_of(ports, [&](const Port& other) {
    return other.name != port.name && npy_file({}, other.name) == npy_file({}, port.name);
  });
}

std::optional<fs::path> find_file(const fs::path& numbered, const Port& port,
                                  const std::vector<Port>& ports) {
  std::optional<fs::path> file = find_value_file(numbered, port.name);
  if (file && file != numbered && shares_npy_file(port, ports)) {
    core::refuse("{} fits another name as well as {}: give {} instead", file->string(),
                 core::quote(port.name), numbered.filename().string());
  }
  return file;
}

[[noreturn]] void refuse_missing(const char* kind, const Port& port, const fs::path& numbered) {
  core::refuse("{} {} needs the file {} or {}", kind, core::quote(port.name),
               npy_file(numbered.parent_path(), port.name).string(), numbered.string());
}

void check_elements(const Datum& datum, const Port& port, const fs::path& file) {
  for (size_t i = 0; i < datum.arrays.size(); ++i) {
    const int32_t wanted = port.type.key != 0 && i % 2 == 0 ? port.type.key : port.type.element;
    if (datum.arrays[i].element == wanted) continue;
    std::string advice;
    if (file.extension() != ".pb") {
      advice = numpy_name(wanted).empty()
                   ? ", which NumPy lacks: give a .pb file"
                   : fmt::format(": save it with .astype(\"{}\")", numpy_name(wanted));
    }
    core::refuse("{} holds {}, but input {} takes {}{}", file.string(), print_type(datum.arrays[i]),
                 core::quote(port.name), core::element_type(wanted).name, advice);
  }
}

}  // namespace

Values read_given_inputs(const Converted& model, const fs::path& folder, Holding holding) {
  refuse_stray_files(model, folder, holding);
  Values inputs;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    const Port& port = model.inputs[i];
    if (const auto file = find_file(numbered_input(model, folder, i), port, model.inputs)) {
      check_elements(inputs[port.name] = read_value_file(*file, port.type), port, *file);
    }
  }
  return inputs;
}

std::vector<Datum> read_inputs(const Converted& model, const fs::path& folder, Holding holding) {
  Values given = read_given_inputs(model, folder, holding);
  std::vector<Datum> inputs;
  for (const Port& port : model.inputs) {
    if (given.contains(port.name)) {
      inputs.push_back(std::move(given[port.name]));
    } else if (port.type.optional) {
      inputs.push_back({.container = port.type.container, .present = false});
    } else {
      refuse_missing("input", port, numbered_input(model, folder, inputs.size()));
    }
  }
  return inputs;
}

bool has_npy_inputs(const Converted& model, const fs::path& folder) {
  return std::ranges::any_of(
      model.inputs, [&](const Port& port) { return fs::exists(npy_file(folder, port.name)); });
}

Values read_given_outputs(const Converted& model, const fs::path& folder) {
  Values outputs;
  for (size_t i = 0; const Port& port : model.outputs) {
    if (const auto file = find_file(data_file(folder, "output", i++), port, model.outputs)) {
      outputs[port.name] = read_value_file(*file, port.type);
    }
  }
  return outputs;
}

std::vector<Datum> read_outputs(const Converted& model, const fs::path& folder) {
  if (fs::exists(data_file(folder, "output", model.outputs.size()))) {
    core::refuse("more outputs are expected than the model's {}", model.outputs.size());
  }
  std::vector<Datum> outputs;
  for (const Port& port : model.outputs) {
    const fs::path numbered = data_file(folder, "output", outputs.size());
    const std::optional<fs::path> file = find_file(numbered, port, model.outputs);
    if (!file) refuse_missing("output", port, numbered);
    outputs.push_back(read_value_file(*file, port.type));
  }
  return outputs;
}

void write_outputs(const Converted& model, const std::vector<Datum>& outputs,
                   const fs::path& folder, bool as_npy) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Port& port = model.outputs[i];
    const bool is_array = outputs[i].container == OC_TENSOR && outputs[i].present;
    if (as_npy && is_array && !shares_npy_file(port, model.outputs)) {
      if (const std::optional<std::string> bytes = serialize_npy(outputs[i].arrays[0])) {
        core::write_file(npy_file(folder, port.name), *bytes);
        continue;
      }
    }
    const fs::path file = data_file(folder, "output", i);
    write_datum(file, outputs[i], port.type.optional, port.name);
    if (!as_npy) continue;
    fmt::print(stderr, "output {} is in {}, since its type or its name does not suit a .npy file\n",
               core::quote(port.name), file.string());
  }
}

}  // namespace onnxconv::driver
