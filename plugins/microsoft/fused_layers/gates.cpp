// The gates around linear attention and shared experts. They calculate in float32.
#include "entries.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

Value wide_input(Rewriter& node, size_t index) {
  return cast(node, required_input(node, index), Element::float32);
}

// Each run of as many elements as the gain has is normalized by itself.
Values gated_rms_norm(Rewriter& node) {
  const Value x = wide_input(node, 0);
  const Value gain = wide_input(node, 1);
  const Value rows = node.add("Concat", {constant({-1}), axis_size(node, gain, 0)}, {{"axis", 0}});
  Value y = node.add("RMSNormalization", {node.add("Reshape", {x, rows}), gain},
                     {{"epsilon", node.get<float>("epsilon", 1e-5F)}});
  y = node.add("Reshape", {y, node.add("Shape", {x})}, {{"allowzero", 1}});
  const bool plain = node.choice("activation", {"silu", "swish", "sigmoid"}) == "sigmoid";
  const Value gate = node.add(plain ? "Sigmoid" : "Swish", {wide_input(node, 2)});
  return {cast(node, node.add("Mul", {y, gate}), node.input(0).element())};
}

Values linear_attention_gate(Rewriter& node) {
  const Value rate =
      node.add("Softplus", {node.add("Add", {wide_input(node, 0), wide_input(node, 1)})});
  const Value decay =
      cast(node, node.add("Mul", {rate, wide_input(node, 2)}), node.input(0).element());
  return {decay, node.output(1) ? node.add("Sigmoid", {required_input(node, 3)}) : Value()};
}

Values gated_add(Rewriter& node) {
  return {node.add("Add", {node.input(0), node.add("Mul", {node.input(1), node.input(2)})})};
}

}  // namespace

Entries gate_entries() {
  return {composite<gated_rms_norm, 3>("com.microsoft::GatedRMSNorm", since(1)),
          composite<linear_attention_gate, 4>("com.microsoft::LinearAttentionGate", since(1)),
          composite<gated_add, 3>("com.microsoft::GatedAdd", since(1))};
}
