// Products of float matrices on raw pointers: what MatMul, Conv, attention and recurrent cells use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "onnxconv/kernels/epilogue.hpp"

namespace onnxconv {

/// The number of floats in a packed matrix.
constexpr int64_t packed_size(int64_t depth, int64_t columns) {
  return ceil_div(columns, panel_width) * panel_width * depth;
}

/// c = a * b, where a is rows x depth and b is depth x columns. Strides are the steps between rows.
struct MatrixProduct {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  const float* a = nullptr;
  int64_t a_stride = depth;
  Panels b = {};
  Epilogue c = {};
  int64_t c_stride = columns;
  /// For a convolution's windows. If given, row i of a starts at `a + row_offsets[i]`.
  const int64_t* row_offsets = nullptr;
  /// If given, each row of a is this many runs of equal length, at these offsets from its start.
  std::span<const int64_t> run_offsets = {};
  /// Whether b is probably not in the cache yet, as a model's weights are not.
  bool cold = false;
  /// Or memory that the caller reads next, which is fetched meanwhile.
  std::span<const std::byte> upcoming = {};
};

/// Computes a product on this thread.
void matrix_product(const MatrixProduct& product);

/// Computes a product on the context's threads.
void matrix_product(Context& ctx, const MatrixProduct& product);

}  // namespace onnxconv
