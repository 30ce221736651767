// Ops that pass their input on: Identity, Dropout outside training, and the check of a size.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

struct Identity : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void fold(const Config&, Folding& node) { node.set_output(0, node.input(0)); }
};

// See `if_equal`, which adds it.
struct IfEqual {
  using Config = std::string;

  static Config extract_config(const Node& node) { return node.get<std::string>("what"); }

  static void infer_types(const Config& what, Inference& node) {
    unify(known_item(node.input(1)), known_item(node.input(2)), what);
    node.set_output(0, node.input(0).type());
  }

  static void fold(const Config&, Folding& node) {
    if (known_item(node.input(1)) == known_item(node.input(2))) node.set_output(0, node.input(0));
  }

  static void emit(const Config& what, Emitter& code) {
    include_kernel("if_equal.hpp");
    code.define(code.output(), call("if_equal", code.input(0), int_item(code.input(1)),
                                    int_item(code.input(2)), quoted(what)));
  }
};

struct Dropout {
  struct Config {
    Value ratio;
    Value training;
    std::optional<int64_t> seed;
  };

  static Config extract_config(const Node& node) {
    // Before opset 12 it was the runtime that chose the mode, and this one only infers.
    if (node.opset() < 12) node.ignore("ratio");
    if (node.opset() < 7) node.ignore("is_test");
    return {node.input(1), node.input(2), node.find<int64_t>("seed")};
  }

  static void infer_types(const Config&, Inference& node) {
    const Value input = node.input(0);
    node.set_output(0, input.type());
    node.set_output(1, node.opset() < 10 ? input.element() : Element::boolean, input.shape());
  }

  static bool may_drop(const Config& config) {
    return config.training && config.training.number() != 0 && config.ratio.number() != 0;
  }

  static void fold(const Config& config, Folding& node) {
    if (!may_drop(config)) node.set_output(0, node.input(0));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("dropout.hpp");
    Options options;
    if (may_drop(config)) {
      if (config.ratio) options.add("ratio", item(config.ratio));
      options.add("training", item(config.training));
      if (config.seed) options.add("seed", *config.seed);
    }
    const Value mask = code.output(1);
    const bool is_bool = !mask || mask.element() == Element::boolean;
    const Code kernel = is_bool ? "dropout" : templated("dropout", mask.element());
    // Folding has handed on the first output, unless elements may be dropped.
    code.define({may_drop(config) ? code.output() : Value(), mask},
                call(kernel, "ctx", code.input(0), options));
  }
};

}  // namespace

ONNXCONV_PLUGIN("identity",
                op<Identity>("Identity", since(1), trait::moves_data | trait::any_float),
                op<IfEqual>(if_equal_op, since(1), trait::moves_data),
                op<Dropout>("Dropout", since(1), trait::random | trait::elementwise),
                lowering("vulkan", if_equal_op, {.host_inputs = {1, 2}}));
