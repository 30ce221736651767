// For layers whose weights are narrower than float32, but whose sums are not.
#pragma once

#include "onnxconv/sdk/layer.hpp"

namespace onnxconv::sdk {

/// A Cast from float32 to 16 bits that the model did not ask for, so that its users may skip it
/// if they all do.
inline constexpr const char* narrow_op = "onnxconv::Narrow";

/// A constant of 16 bits as float32. It is never folded, so the weights file keeps the narrow form.
inline constexpr const char* widen_op = "onnxconv::Widen";

/// The same for a file's own Cast or DequantizeLinear of a layer's weights, with its operands.
inline constexpr const char* widen_weights_op = "onnxconv::WidenWeights";

inline constexpr const char* half_linear_op = "onnxconv::HalfLinear";

/// GroupedMatMul on float32 with weights as MatMulNBits has them, whose scales and zero points are
/// two more inputs.
inline constexpr const char* grouped_block_linear_op = "onnxconv::GroupedBlockLinear";

/// The constant that these weights are, or that they are widened from. Otherwise absent.
inline Value stored_weights(Value weights) {
  const Node widening = weights.producer();
  if (widening.is(widen_op) || widening.is(widen_weights_op)) return widening.input(0);
  return weights.is_constant() ? weights : Value();
}

/// Whether a value is there, and is of float16 or bfloat16.
inline bool is_half(Value value) {
  return value.element() == Element::float16 || value.element() == Element::bfloat16;
}

/// 8 or 4 for the types in which kernels read codes, and otherwise 0.
inline int64_t code_width(Element element) {
  if (element == Element::int8 || element == Element::uint8) return 8;
  return element == Element::int4 || element == Element::uint4 ? 4 : 0;
}
inline bool is_signed_code(Element element) {
  return element == Element::int8 || element == Element::int4;
}

/// A float value as float32: what it was before a Narrow, unless it is exact, or else a Cast.
/// Absent stays absent.
Value widened(Rewriter& graph, Value value);
/// A float32 value as one of the given type, through a Narrow if they differ.
Value narrowed(Rewriter& graph, Value value, Element element);

}  // namespace onnxconv::sdk
