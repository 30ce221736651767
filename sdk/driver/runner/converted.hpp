// A model that has been converted in order to be run.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/convert.hpp"
#include "core/emit/generated.hpp"
#include "core/host/registry.hpp"
#include "core/import/dropped_input.hpp"
#include "core/options.hpp"
#include "sdk/driver/data/arrays.hpp"
#include "sdk/driver/runner/graph_facts.hpp"

namespace onnxconv::driver {

/// An input of the file that the converted model does not take.
struct UntakenInput {
  std::string name;
  core::DroppedInput::Reason reason;
  /// The K of its input_K.pb, or -1.
  int file;
  /// What --value gave it.
  Array value;
};

/// It is small: the graph is gone, and the weights are in a file.
struct Converted {
  std::string name;
  std::string class_name;
  std::vector<core::Port> inputs;
  std::vector<core::Port> outputs;
  /// The K of each input's file, input_K.pb.
  std::vector<int> input_files;
  std::vector<UntakenInput> untaken_inputs;
  /// The file's own outputs, and the values in between. --from and --to do not change them.
  std::vector<std::string> declared_outputs;
  std::vector<std::string> inner_values;
  std::vector<InputFacts> input_facts;
  /// For each output, a random node that it depends on, or nothing.
  std::vector<std::string> random_sources;
  /// The model's header and then its source, which no longer includes it. Its C API follows, if
  /// any.
  std::string code;
  /// The source that embeds the weights, after the header, if that was asked for.
  std::string embedding{};
  /// NAME_c.h, if there is a C API.
  std::string c_header{};
  /// The .cpp files of the runtime and the kernels, and the libraries that they need.
  std::set<std::string> sources;
  std::set<std::string> libraries;
  std::filesystem::path weights;
  /// These three are as in core::Generated.
  std::string device{};
  size_t device_steps = 0;
  std::vector<std::string> fallbacks{};
  /// The shaders that were made for it, by the names under which `code` includes them.
  std::map<std::string, std::string> shaders{};
};

/// Converts a model, and writes its weights to the file `weights`. Shows `task` as its progress.
Converted convert_to_run(const std::filesystem::path& file, const core::Options& options,
                         const core::Registry& registry, const std::filesystem::path& weights,
                         const std::string& task = "converting");

/// The same, from a conversion that has not yet generated anything.
Converted convert_to_run(core::Conversion& conversion, const std::filesystem::path& weights);

}  // namespace onnxconv::driver
