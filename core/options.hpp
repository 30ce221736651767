// What a user can ask of a conversion.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace onnxconv::core {

/// Disables the rewrites part of the way, in the search for a faulty one.
struct RewriteLimit {
  /// How often they may change the graph.
  size_t changes = SIZE_MAX;
  /// This stage and the later ones run all the same.
  int64_t spared_stage = INT64_MAX;
};

using Warn = std::function<void(const std::string&)>;

struct Options {
  /// Names the files, the class and the CMake target. By default, the model file's name.
  std::string name;
  /// Where callers find the class, if not in onnxconv::models.
  std::string cpp_namespace;
  /// Sizes for named input dims.
  std::map<std::string, int64_t> dims;
  /// Shapes for inputs, each dim a number or a name.
  std::map<std::string, std::vector<std::string>> shapes;
  /// Inputs that become constants, with their elements as text.
  std::map<std::string, std::vector<std::string>> values;
  /// Inputs whose defaults are dropped, so that the caller gives them.
  std::vector<std::string> as_inputs;
  /// Values that become inputs, and values that become the outputs.
  std::vector<std::string> from;
  std::vector<std::string> to;
  /// Patterns for the names of inputs and of the outputs that feed them, in which `*` is any text.
  std::vector<std::pair<std::string, std::string>> state;
  /// Where the model runs: "cpu", or a device that a plugin describes.
  std::string device = "cpu";
  /// Whether a step that the device lacks may run on the CPU.
  bool fallback = true;
  /// Whether input dims of the same name may differ.
  bool untie_dims = false;
  bool rewrite = true;
  std::vector<std::string> disabled_rewrites;
  RewriteLimit rewrite_limit;
  /// What plugins may ask for, by PLUGIN.KEY.
  std::map<std::string, std::string> plugin_options;
  /// Makes the code compare each inferred shape with the real one.
  bool check_shapes = false;
  /// Makes the code call profile_step after each step.
  bool profile = false;
  /// Adds NAME_c.h, an interface in C.
  bool c_api = false;
  /// Links the weights file into the library.
  bool embed_weights = false;
  /// Where to print the graph after each phase that changed it.
  std::ostream* dump = nullptr;
  /// Where to print each rewrite that fired or gave up.
  std::ostream* trace = nullptr;
  /// Takes each warning, which is one line.
  Warn warn = [](const std::string&) {};

  bool prints() const { return dump != nullptr || trace != nullptr; }
  /// For converting the same model once more.
  Options quiet() const {
    Options result = *this;
    result.dump = result.trace = nullptr;
    result.warn = Options().warn;
    return result;
  }
};

}  // namespace onnxconv::core
