// Layers that have no kernel for narrow weights still keep them narrow in the weights file, and
// are packed and fused as layers with constant weights are.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/narrow_layer.hpp"
#include "packed.hpp"

using namespace onnxconv::sdk;

namespace {

// Its inputs are halves, or codes with their scales and zero points.
struct WidenWeights {
  struct Config {
    int64_t axis;
    int64_t block_size;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("axis"), node.get<int64_t>("block_size")};
  }

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::float32, node.input(0).shape());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel(code.input(1) ? "quantize.hpp" : "cast.hpp");
    if (!code.input(1)) return code.call(templated("cast", Element::float32), code.input(0));
    code.call("dequantize", code.input(0), code.input(1), code.input(2),
              Options("axis", config.axis).add("block_size", config.block_size, 0));
  }
};

// The Cast or the DequantizeLinear of constants that gives these weights, if one does.
Node widening_of(Value weights) {
  Node node = weights.producer();
  // In a model of 16 bits, the layer has been given a Cast of its own.
  if (node.is("Cast") && node.input(0).producer().is("DequantizeLinear")) {
    node = node.input(0).producer();
  }
  const Values operands = node.inputs();
  const bool widens = node.is("DequantizeLinear") || (node.is("Cast") && is_half(node.input(0)));
  const auto is_known = [](Value operand) { return !operand || operand.is_constant(); };
  const bool suits = widens && weights.element() == Element::float32;
  return suits && std::ranges::all_of(operands, is_known) ? node : Node();
}

void widen_weights(Rewriter& layer) {
  Values inputs = layer.inputs();
  for (size_t i = 1; i < std::min<size_t>(inputs.size(), 3); ++i) {
    const Node node = inputs[i].rank() > 2 ? widening_of(inputs[i]) : Node();
    if (!node) continue;
    inputs[i] = layer.add(widen_weights_op, node.inputs(),
                          {{"axis", node.get<int64_t>("axis", 1)},
                           {"block_size", node.get<int64_t>("block_size", 0)}});
  }
  if (inputs == layer.inputs()) return;
  const Values results = layer.copy(layer, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    if (layer.output(i)) layer.replace(layer.output(i), results[i]);
  }
}

Entries widening_entries() {
  Entries entries = op<WidenWeights>(widen_weights_op, since(1), trait::at_load_time);
  // After the rewrites whose kernels read the narrow weights themselves.
  for (const char* name : {"Conv", "ConvTranspose", "LSTM", "GRU", "RNN", "GroupedMatMul"}) {
    entries += rewrite("keep_filters_narrow", stage::round, name, widen_weights);
  }
  return entries;
}

}  // namespace

ONNXCONV_PLUGIN("narrow_filters", widening_entries(), packed_entries());
