// Two ops of an image generator, which the optimiser treats as it does the built-in ones. In a
// float16 model they run in float32 with their neighbours, and between convolutions they work on
// channels-last tensors, so that no cast and no transpose is left around them.
#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/layout.hpp"

using namespace onnxconv::sdk;

namespace {

void infer_like_input(Inference& node) {
  require_inputs(node, 1);
  const Value x = required_input(node, 0);
  require(is_float(x.element()), "its input is ", x.element(), ", not a float");
  node.set_output(0, x.type());
}

// x / (1 + |x|). It names no axis, so its traits say all that the optimiser needs.
struct Squash : NoConfig {
  static void infer_types(const Config&, Inference& node) { infer_like_input(node); }
  static void emit(const Config&, Emitter& code) { code.call("custom::squash", code.input(0)); }
};

// Divides by the root mean square along an axis.
struct PixelNorm {
  struct Config {
    int64_t axis;
  };

  static Config extract_config(const Node& node) { return {node.get<int64_t>("axis", 1)}; }
  static void infer_types(const Config&, Inference& node) { infer_like_input(node); }

  static void emit(const Config& config, Emitter& code) {
    code.call("custom::pixel_norm", code.input(0), config.axis);
  }
};

// PixelNorm(Transpose(x)) becomes Transpose(PixelNorm(x)), along the axis as x has it.
void sink_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  if (!x) return;
  const int64_t axis = x->source_axes({PixelNorm::extract_config(node).axis}).front();
  node.replace(x->restore(node, node.copy(node, {x->source}, {{"axis", axis}}).front()));
}

constexpr const char* norm_op = "com.example::PixelNorm";

}  // namespace

ONNXCONV_PLUGIN("pixel_norm",
                op<Squash>("com.example::Squash", since(1), trait::any_float | trait::any_layout),
                op<PixelNorm>(norm_op, since(1), trait::any_float | trait::follows_layout),
                rewrite("sink_through_pixel_norm", stage::layout, norm_op, sink_transpose));
