// com.example::Distance(x, centres, bias), a layer: it takes over the ops that follow it.
#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/layer.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* distance_op = "com.example::Distance";

struct Distance {
  struct Config {};

  static Config extract_config(const Node& node) {
    accept_epilogue(node);
    require_inputs(node, residual_input + 1);
    return {};
  }

  static void infer_types(const Config&, Inference& node) {
    const Value x = required_input(node, 0);
    const Value centres = required_input(node, 1);
    require(x.element() == Element::float32 && centres.element() == Element::float32,
            "its inputs are ", x.element(), " and ", centres.element(), ", not float");
    require_rank(centres, 2, 2);
    unify(x.dim(-1), centres.dim(1), "the lengths of a point and of a centre");
    infer_layer(node, replace_axis(x.shape(), -1, Dims{centres.dim(0)}));
  }

  static void emit(const Config&, Emitter& code) {
    Options options;
    add_epilogue(code, options);
    code.call("custom::distance", code.input(0), code.input(1), options);
  }
};

}  // namespace

ONNXCONV_PLUGIN("distance", op<Distance>(distance_op, since(1)),
                rewrite("distance_bias", stage::bias, distance_op, absorb_bias),
                rewrite("distance_epilogue", stage::epilogue, distance_op, absorb_epilogue));
