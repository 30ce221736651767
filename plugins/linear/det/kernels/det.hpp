// Determinants. Eigen's LU would take its pivots from the heap.
#pragma once

#include <algorithm>
#include <cmath>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lanes.hpp"

namespace onnxconv {
namespace detail {

// Gaussian elimination with partial pivoting, which overwrites the matrix. Its rows are `pitch`
// apart, and whole vectors. What a step leaves to the left of its column is never used.
inline double eliminate(double* matrix, int64_t size, int64_t pitch) {
  constexpr int64_t lanes = simd::lane_count<double>;
  double determinant = 1;
  for (int64_t k = 0; k < size; ++k) {
    double* const row = matrix + k * pitch;
    double* const end = matrix + size * pitch;
    double* pivot = row;
    double largest = std::abs(row[k]);
    for (double* other = row + pitch; other != end; other += pitch) {
      pivot = std::abs(other[k]) <= largest ? pivot : other;
      largest = std::abs(other[k]) <= largest ? largest : std::abs(other[k]);
    }
    const int64_t first = k / lanes * lanes;
    if (pivot != row) {
      std::swap_ranges(row + first, row + pitch, pivot + first);
      determinant = -determinant;
    }
    const double diagonal = row[k];
    determinant *= diagonal;
    if (diagonal == 0) continue;
    for (double* other = row + pitch; other != end; other += pitch) {
      const double factor = other[k] / diagonal;
      for (int64_t j = first; j < pitch; j += lanes) {
        simd::store_lanes(simd::load_lanes(other + j) - factor * simd::load_lanes(row + j),
                          other + j);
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
  const int64_t pitch = ceil_div(size, simd::lane_count<double>) * simd::lane_count<double>;
  Tensor<T> y = ctx.allocate<T>(x.shape().slice(0, x.rank() - 2));
  if (y.size() == 0) return y;
  // The spare rows keep two threads off one cache line.
  const Tensor<double> scratch = ctx.allocate<double>({ctx.threads(), size + 4, pitch});
  ctx.parallel_for(y.size(), 0.2 * std::pow(size, 3), [&](int64_t begin, int64_t end, int thread) {
    double* const matrix = scratch.data() + thread * scratch.shape().product(1);
    for (int64_t i = begin; i < end; ++i) {
      for (int64_t row = 0; row < size; ++row) {
        const T* const from = &x[(i * size + row) * size];
        for (int64_t j = 0; j < pitch; ++j) {
          matrix[row * pitch + j] = j < size ? static_cast<Compute<T>>(from[j]) : 0;
        }
      }
      y[i] = static_cast<T>(detail::eliminate(matrix, size, pitch));
    }
  });
  return y;
}

}  // namespace onnxconv
