#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

// It always folds, so it has no kernel: the host writes a constant as a literal or as a weight.
struct Constant {
  struct Config {
    Value value;
  };

  static Config extract_config(const Node& node) {
    Values found;
    for (const char* name :
         {"value", "sparse_value", "value_ints", "value_floats", "value_strings"}) {
      if (const auto tensor = node.find<Value>(name)) found.push_back(*tensor);
    }
    for (const char* name : {"value_int", "value_float", "value_string"}) {
      if (const auto list = node.find<Value>(name)) {
        require(list->size() == 1, "the attribute ", name, " must hold one value");
        found.push_back(reshaped(*list, {}));
      }
    }
    require(found.size() == 1, "it has ", found.size(), " values, but must have exactly one");
    return {found.front()};
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.value.type());
  }

  static void fold(const Config& config, Folding& node) { node.set_output(0, config.value); }
};

}  // namespace

ONNXCONV_PLUGIN("constant", op<Constant>("Constant", since(1)));
