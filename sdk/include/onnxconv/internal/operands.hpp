// For rewrites that match formulas.
#pragma once

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// The other operand of the Mul that gives `product`. Absent unless `operand` is one of the two.
inline Value factor_beside(Value product, Value operand) {
  const Node node = product.producer();
  if (!node.is("Mul") || !operand) return {};
  if (node.input(0) == operand) return node.input(1);
  return node.input(1) == operand ? node.input(0) : Value();
}

}  // namespace onnxconv::sdk
