// Distances between two sets of points. They are sums of squared differences, since a matrix
// product would lose the digits of near neighbours.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lanes.hpp"

namespace onnxconv {
namespace detail {

// For `Rows` points of a, and the `count` points of b in one vector.
template <int Rows, class T>
[[gnu::always_inline]] inline void squared_distances(const T* a, const T* b, int64_t depth,
                                                     int64_t columns, int64_t count, T* y) {
  std::array<simd::Lanes<T>, Rows> sums{};
  for (int64_t k = 0; k < depth; ++k) {
    const simd::Lanes<T> others = simd::load_lanes(b + k * columns, count);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      const simd::Lanes<T> difference = others - a[row * depth + k];
      sums[row] += difference * difference;
    }
  }
  for (int row = 0; row < Rows; ++row) {
    simd::store_lanes(sums[row], y + row * columns, count);
  }
}

}  // namespace detail

/// From each row of a to each column of b.
template <class T>
Tensor<T> squared_distances(Context& ctx, View<T> a, View<T> b) {
  if (a.rank() != 2 || b.rank() != 2 || a.dim(1) != b.dim(0)) {
    fail("the points ", a.shape(), " have no distance to the columns of ", b.shape());
  }
  constexpr int64_t lanes = simd::lane_count<T>;
  constexpr int together = 8;
  const int64_t rows = a.dim(0);
  const int64_t depth = a.dim(1);
  const int64_t columns = b.dim(1);
  Tensor<T> y = ctx.allocate<T>({rows, columns});
  const auto strip = [&](int64_t column, auto count) {
    const T* const others = b.data() + column;
    int64_t row = 0;
    for (; row + together <= rows; row += together) {
      detail::squared_distances<together>(a.data() + row * depth, others, depth, columns, count,
                                          y.data() + row * columns + column);
    }
    for (; row < rows; ++row) {
      detail::squared_distances<1>(a.data() + row * depth, others, depth, columns, count,
                                   y.data() + row * columns + column);
    }
  };
  ctx.parallel_for(ceil_div(columns, lanes), 0.5 * static_cast<double>(a.size()),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t column = begin * lanes; column < end * lanes; column += lanes) {
                       column + lanes <= columns
                           ? strip(column, std::integral_constant<int64_t, lanes>())
                           : strip(column, columns - column);
                     }
                   });
  return y;
}

}  // namespace onnxconv
