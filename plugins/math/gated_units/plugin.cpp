// SwiGLU and GeGLU: an activation of one operand, times the other.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/precision.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

Values gated(Rewriter& node, const char* activation, const Attributes& attributes) {
  const Element own = node.input(0).element();
  const auto operand = [&](size_t index) {
    return cast(node, node.input(index), compute_element(own));
  };
  const Value gate = node.add(activation, {operand(0)}, attributes);
  return {cast(node, node.add("Mul", {gate, operand(1)}), own)};
}

Values swiglu(Rewriter& node) {
  return gated(node, "Swish", {{"alpha", node.get<float>("alpha", 1)}});
}

Values geglu(Rewriter& node) {
  return gated(node, "Gelu", {{"approximate", node.choice("approximate", {"none", "tanh"})}});
}

}  // namespace

ONNXCONV_PLUGIN("gated_units", composite<swiglu>("SwiGLU", since(28)),
                composite<geglu>("GeGLU", since(29)));
