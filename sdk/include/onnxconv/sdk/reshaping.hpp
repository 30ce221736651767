// For rewrites that look through ops which only change a shape.
#pragma once

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// Whether a node's output has the elements of its first input, in the same order.
inline bool only_reshapes(Node node) {
  return node.is("Reshape") || node.is("Flatten") || node.is("Squeeze") || node.is("Unsqueeze");
}

/// The value whose elements these are, before any such nodes.
inline Value before_reshapes(Value value) {
  while (only_reshapes(value.producer())) {
    value = value.producer().input(0);
  }
  return value;
}

}  // namespace onnxconv::sdk
