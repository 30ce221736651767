// Determinants. Eigen's LU would take its pivots from the heap.
#pragma once

#include <algorithm>
#include <cmath>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {
namespace detail {

// Gaussian elimination with partial pivoting, which overwrites the matrix.
inline double eliminate(double* matrix, int64_t size) {
  double determinant = 1;
  for (int64_t k = 0; k < size; ++k) {
    double* const row = matrix + k * size;
    double* pivot = row;
    for (int64_t i = k + 1; i < size; ++i) {
      if (!(std::abs(matrix[i * size + k]) <= std::abs(pivot[k]))) pivot = matrix + i * size;
    }
    if (pivot != row) {
      std::swap_ranges(row, row + size, pivot);
      determinant = -determinant;
    }
    determinant *= row[k];
    if (row[k] == 0) continue;
    for (int64_t i = k + 1; i < size; ++i) {
      const double factor = matrix[i * size + k] / row[k];
      for (int64_t j = k + 1; j < size; ++j) {
        matrix[i * size + j] -= factor * row[j];
      }
    }
  }
  return determinant;
}

}  // namespace detail

/// The determinant of each square matrix in the last two axes.
template <class T>
Tensor<T> det(Context& ctx, View<T> x) {
  if (x.rank() < 2 || x.dim(-1) != x.dim(-2)) fail("Det needs square matrices, not ", x.shape());
  const int64_t size = x.dim(-1);
  const Tensor<double> matrices = ctx.writable(convert<double>(ctx, std::move(x)));
  Tensor<T> y = ctx.allocate<T>(matrices.shape().slice(0, matrices.rank() - 2));
  ctx.parallel_for(y.size(), 0.2 * std::pow(size, 3), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      y[i] = static_cast<T>(detail::eliminate(matrices.data() + i * size * size, size));
    }
  });
  return y;
}

}  // namespace onnxconv
