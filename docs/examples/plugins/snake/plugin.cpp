// What the converter knows about com.example::Snake.
#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

struct SnakeOp {
  struct Config {
    float alpha;
  };

  static Config extract_config(const Node& node) { return {node.get<float>("alpha", 1)}; }

  static void infer_types(const Config& config, Inference& node) {
    require(node.inputs().size() == 1, "it has ", node.inputs().size(), " inputs, not 1");
    require(config.alpha > 0, "alpha must be positive");
    const Value x = node.input(0);
    require(x.element() == Element::float32, "its input is ", x.element(), ", not float");
    node.set_output(0, x.element(), x.shape());
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("custom::snake", code.input(0), config.alpha);
  }
};

}  // namespace

ONNXCONV_PLUGIN("snake", op<SnakeOp>("com.example::Snake", since(1)));
