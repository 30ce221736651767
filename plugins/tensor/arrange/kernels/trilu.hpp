// Zeroes one triangle of each matrix. `diagonal` counts upwards from the main one, and is kept.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {
namespace detail {

template <class T>
Tensor<T> triangle(Context& ctx, View<T> input, int64_t diagonal, bool upper) {
  const int64_t rows = input.dim(-2);
  const int64_t columns = input.dim(-1);
  Tensor<T> result = ctx.writable(std::move(input));
  const int64_t edge = std::clamp(diagonal, -rows - 1, columns) + (upper ? 0 : 1);
  for (int64_t row = 0; row * columns < result.size(); ++row) {
    T* line = result.data() + row * columns;
    T* cut = line + std::clamp<int64_t>(row % rows + edge, 0, columns);
    std::fill(upper ? line : cut, upper ? cut : line + columns, T{});
  }
  return result;
}

}  // namespace detail

template <class T>
Tensor<T> upper_triangle(Context& ctx, View<T> input, int64_t diagonal = 0) {
  return detail::triangle(ctx, std::move(input), diagonal, true);
}

template <class T>
Tensor<T> lower_triangle(Context& ctx, View<T> input, int64_t diagonal = 0) {
  return detail::triangle(ctx, std::move(input), diagonal, false);
}

}  // namespace onnxconv
