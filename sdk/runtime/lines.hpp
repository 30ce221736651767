// Work along one axis of a tensor.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/shape.hpp"

namespace onnxconv {

/// A dense tensor seen as [outer, length, inner], for work along its middle axis.
struct Lines {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  static Lines along(const Shape& shape, int axis) {
    return {shape.product(0, axis), shape[axis], shape.product(axis + 1)};
  }
  int64_t count() const { return outer * inner; }
  /// The position of a line's first element. The others follow at steps of `inner`.
  int64_t start(int64_t line) const { return line / inner * length * inner + line % inner; }
};

}  // namespace onnxconv
