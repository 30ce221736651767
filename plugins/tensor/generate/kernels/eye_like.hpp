// A matrix with ones on a diagonal.
#pragma once

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// `diagonal` counts upwards from the main one.
template <class T, class Like>
Tensor<T> eye_like(Context& ctx, View<Like> like, int64_t diagonal) {
  if (like.rank() != 2) fail("eye_like needs a matrix, but the shape is ", like.shape());
  Tensor<T> result = ctx.filled(like.shape(), static_cast<T>(0));
  const int64_t columns = like.dim(1);
  for (int64_t row = 0; row < like.dim(0); ++row) {
    if (diagonal < -row || diagonal >= columns - row) continue;
    result[row * columns + row + diagonal] = static_cast<T>(1);
  }
  return result;
}

}  // namespace onnxconv
