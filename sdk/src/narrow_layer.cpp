#include "onnxconv/internal/narrow_layer.hpp"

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

}  // namespace onnxconv::sdk
