// Inverses of matrices. Eigen's LU would take its pivots from the heap.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {
namespace detail {

// Gauss-Jordan elimination with partial pivoting, on a matrix that has the identity to its right.
inline void invert_in_place(double* rows, int64_t size) {
  const int64_t width = 2 * size;
  for (int64_t k = 0; k < size; ++k) {
    double* const row = rows + k * width;
    double* pivot = row;
    for (double* other = row + width; other != rows + size * width; other += width) {
      if (std::abs(other[k]) > std::abs(pivot[k])) pivot = other;
    }
    if (pivot != row) std::swap_ranges(row, row + width, pivot);
    std::transform(row, row + width, row, [lead = row[k]](double x) { return x / lead; });
    for (double* other = rows; other != rows + size * width; other += width) {
      if (other == row) continue;
      std::transform(other, other + width, row, other,
                     [factor = other[k]](double x, double y) { return x - factor * y; });
    }
  }
}

}  // namespace detail

/// The inverse of each square matrix in the last two axes. A singular one gives infinities and
/// NaNs.
template <class T>
Tensor<T> inverse(Context& ctx, View<T> x) {
  if (x.rank() < 2 || x.dim(-1) != x.dim(-2))
    fail("only square matrices have an inverse, not ", x.shape());
  const int64_t size = x.dim(-1);
  Tensor<T> y = ctx.allocate<T>(x.shape());
  const Tensor<double> rows = ctx.allocate<double>({size, 2 * size});
  for (int64_t start = 0; start < x.size(); start += size * size) {
    for (int64_t i = 0; i < size * size; ++i) {
      double* const place = &rows[i / size * size + i];
      place[0] = static_cast<Compute<T>>(x[start + i]);
      place[size] = i / size == i % size ? 1 : 0;
    }
    detail::invert_in_place(rows.data(), size);
    for (int64_t i = 0; i < size * size; ++i) {
      y[start + i] = static_cast<T>(rows[i / size * size + i + size]);
    }
  }
  return y;
}

}  // namespace onnxconv
