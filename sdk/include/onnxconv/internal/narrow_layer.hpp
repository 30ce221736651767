// For layers whose weights are narrower than float32, but whose sums are not.
#pragma once

#include "onnxconv/sdk/layer.hpp"

namespace onnxconv::sdk {

/// A Cast from float32 to 16 bits that the model did not ask for, so that its users may skip it
/// if they all do.
inline constexpr const char* narrow_op = "onnxconv::Narrow";

/// A constant of 16 bits as float32. It is never folded, so the weights file keeps the narrow form.
inline constexpr const char* widen_op = "onnxconv::Widen";

/// GroupedMatMul on float32 with weights as MatMulNBits has them, whose scales and zero points are
/// two more inputs.
inline constexpr const char* grouped_block_linear_op = "onnxconv::GroupedBlockLinear";

/// The constant that these weights are, or that they are widened from. Otherwise absent.
inline Value stored_weights(Value weights) {
  if (weights.producer().is(widen_op)) return weights.producer().input(0);
  return weights.is_constant() ? weights : Value();
}

/// A float value as float32: what it was before a Narrow, unless it is exact, or else a Cast.
/// Absent stays absent.
Value widened(Rewriter& graph, Value value);
/// A float32 value as one of the given type, through a Narrow if they differ.
Value narrowed(Rewriter& graph, Value value, Element element);

}  // namespace onnxconv::sdk
