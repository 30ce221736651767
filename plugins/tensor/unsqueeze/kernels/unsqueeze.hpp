// Inserts axes of size 1, without a copy.
#pragma once

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

// onnxconv-names: unsqueeze() -> unsqueezed
/// `axes` are positions in the result, in any order.
template <class T>
View<T> unsqueeze(Context&, View<T> input, const Ints& axes) {
  Shape shape;
  int next = 0;
  for (const int64_t inserted : axis_flags(axes, input.rank() + axes.size())) {
    shape.push_back(inserted != 0 ? 1 : input.dim(next++));
  }
  return input.reshaped(shape);
}

}  // namespace onnxconv
