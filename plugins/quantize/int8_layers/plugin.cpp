// Rewrites that keep a quantized model's arithmetic in integers, and its tensors in 8 bits.
#include "onnxconv/plugin.hpp"

#include <cmath>

#include "quantized.hpp"

namespace int8 {

Quantized Quantized::behind(Value value) {
  const Node node = value.producer();
  if (!node.is("DequantizeLinear") || value.element() != Element::float32 ||
      node.input(1).element() != Element::float32 || node.get<int64_t>("block_size", 0) != 0) {
    return {};
  }
  return {node.input(0), node.input(1), node.input(2), node.get<int64_t>("axis", 1)};
}

Quantized Quantized::made_by(const Node& quantize) {
  if (!quantize.is("QuantizeLinear") || quantize.input(0).element() != Element::float32 ||
      quantize.get<int64_t>("precision", 0) > static_cast<int64_t>(Element::float32)) {
    return {};
  }
  return {quantize.output(), quantize.input(1), quantize.input(2)};
}

bool Quantized::is_ordered() const {
  return is_plain() && scale.number() > 0 && std::isfinite(*scale.number());
}

bool Quantized::same_meaning(const Quantized& other) const {
  const auto origin = [](Value point) { return point ? point.number() : 0; };
  return is_ordered() && other.is_ordered() && codes.element() == other.codes.element() &&
         scale.number() == other.scale.number() && origin(zero) &&
         origin(zero) == origin(other.zero);
}

Code Quantized::code() const {
  std::vector<Code> parts;
  if (codes) parts.emplace_back(codes);
  parts.push_back(item(scale));
  if (zero) parts.push_back(item(zero));
  return Code::braced(parts);
}

Value quantize_like(Rewriter& graph, Value x, const Quantized& like) {
  return graph.add("QuantizeLinear", {x, like.scale, like.zero},
                   {{"output_dtype", static_cast<int64_t>(like.codes.element())}});
}

}  // namespace int8

ONNXCONV_PLUGIN("int8_layers", int8::layer_entries(), int8::lowering_entries(),
                int8::movement_entries(), int8::elementwise_entries(), int8::table_entries(),
                int8::pooling_entries(), int8::channel_entries());
