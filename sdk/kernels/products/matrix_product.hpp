// Products of float matrices on raw pointers: what MatMul, Conv, attention and recurrent cells use.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "onnxconv/kernels/matrix_tile.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {

/// The number of floats in a packed matrix.
constexpr int64_t packed_size(int64_t depth, int64_t columns) {
  return ceil_div(columns, panel_width) * panel_width * depth;
}

/// Bounds for a result. Unlike an Activation, they apply while it is still in registers.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  explicit operator bool() const { return low != Clamp{}.low || high != Clamp{}.high; }
  simd::Floats operator()(simd::Floats x) const { return simd::min(simd::max(x, low), high); }
};

/// c = activation(clamp(a * b + bias + residual)), where a is rows x depth and b is depth x
/// columns. Strides are the steps between rows.
struct MatrixProduct {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  const float* a = nullptr;
  int64_t a_stride = 0;
  Panels b = {};
  float* c = nullptr;
  int64_t c_stride = 0;

  /// One for each column, or null.
  const float* bias = nullptr;
  /// Laid out like c, or null. It may be c itself, which accumulates.
  const float* residual = nullptr;
  Clamp clamp = {};
  Activation activation = {};

  /// For a convolution's windows. If given, row i of a starts at `a + row_offsets[i]`.
  const int64_t* row_offsets = nullptr;
  /// If given, each row of a is this many runs of equal length, at these offsets from its start.
  std::span<const int64_t> run_offsets = {};
  /// Whether b is probably not in the cache yet, as a model's weights are not.
  bool cold = false;
};

/// Computes a product on this thread.
void matrix_product(const MatrixProduct& product);

/// Computes a product on the context's threads.
void matrix_product(Context& ctx, const MatrixProduct& product);

/// Roughly the nanoseconds that so many multiply-adds take, for Context::parallel_for.
constexpr double product_cost(int64_t rows, int64_t columns, int64_t depth) {
  // A few rows wait for memory, and take as long as a tile's would.
  return static_cast<double>(max_dim(rows, tile_rows) * columns) * static_cast<double>(depth + 8) /
         (6.0 * simd::Floats::size);
}

}  // namespace onnxconv
