// For rewrites that look through ops which only change a shape.
#pragma once

#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// Whether a node's output has the elements of its first input, in the same order.
inline bool only_reshapes(Node node) { return node.has(trait::reshapes); }

/// The value whose elements these are, before any such nodes.
inline Value before_reshapes(Value value) {
  while (only_reshapes(value.producer())) {
    value = value.producer().input(0);
  }
  return value;
}

/// The same elements with these dims, which must be known. Adds a Reshape only if it must.
inline Value reshape(Rewriter& graph, Value value, const Dims& dims) {
  if (value.shape() == dims) return value;
  const Node before = value.producer();
  if (only_reshapes(before) && before.input(0).shape() == dims) return before.input(0);
  return graph.add("Reshape", {value, symbolic(dims)}, {{"allowzero", 1}});
}

}  // namespace onnxconv::sdk
