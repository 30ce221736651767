#include "onnxconv/internal/narrow_layer.hpp"

#include <algorithm>

#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {

Value widened(Rewriter& graph, Value value) {
  if (!value || value.element() == Element::float32) return value;
  if (value.producer().is(narrow_op) && !value.is_exact()) return value.producer().input(0);
  if (value.is_constant()) {
    return constant(Element::float32, *constants(value.shape()), *value.numbers(), value);
  }
  return graph.add("Cast", {value}, {{"to", static_cast<int64_t>(Element::float32)}});
}

Value narrowed(Rewriter& graph, Value value, Element element) {
  if (element == Element::float32) return value;
  return graph.add(narrow_op, {value}, {{"to", static_cast<int64_t>(element)}});
}

void absorb_bias(Rewriter& layer) {
  constexpr size_t bias = 2;
  const Value y = layer.output();
  const std::optional<int64_t> channels = y.dim(-1).constant();
  if (!channels || (layer.input(bias) && !layer.input(bias).is_constant())) return;
  ChannelAffine affine(y, *channels);
  affine.add(layer.input(bias));
  affine.extend(-1, false);
  if (affine.end == y) return;
  Values inputs = layer.inputs();
  inputs.resize(std::max(inputs.size(), bias + 1));
  inputs[bias] = affine.bias();
  layer.replace(affine.end, layer.copy(layer, inputs).front());
}

}  // namespace onnxconv::sdk
