// The way from exact sums of products of bytes to a result: integers, floats or codes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onnxconv/kernels/epilogue.hpp"
#include "onnxconv/kernels/quantized_tensor.hpp"

namespace onnxconv {

/// Each list has one entry for all the outputs, or one for each.
struct QuantizedWeights {
  /// Packed as the layer describes.
  View<int8_t> codes = {};
  View<float> scales = {};
  View<int8_t> zero_points = {};
  /// For each output, the sum of its codes less their zero point.
  View<int32_t> sums = {};
  /// In steps of the input's scale times the weights'.
  View<int32_t> bias = {};
  /// The length of a run of inputs. Zero means all that are packed, a multiple of 4.
  int64_t run_length = 0;
  /// Of a convolution.
  Shape kernel = {};

  int64_t outputs() const { return sums.size(); }
  /// The length of a run. Fails unless the codes have the shape that byte_product wants.
  int64_t checked_run_length(int64_t groups, int64_t runs) const;
};

/// Exact sums for a few rows and columns of a result. They wrap beyond 32 bits.
struct SumTile {
  static constexpr int most_rows = 24;
  static constexpr int most_vectors = std::max(simd::Instructions::vectors, 4);

  /// The sums from some row on.
  struct Place {
    simd::Int32s* first;
    simd::Int32s& operator()(int64_t row, int64_t vector) const {
      return first[vector * most_rows + row];
    }
  };
  Place from(int64_t row) { return {&sums[static_cast<size_t>(row)]}; }

  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
  std::array<simd::Int32s, size_t{most_vectors} * most_rows> sums;
};

/// What becomes of sums: less the share of the zero points, they are the result as integers. Scaled
/// and with their bias, they are that as floats or as codes. The caller sets one of the three.
struct SumWriter {
  SumWriter(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
            const View<float>& bias = {});

  /// Makes the result codes, of what `epilogue` gives. Set that first, without its `y`.
  void give_codes(Context& ctx, uint8_t* to, CodeWriter writer, const ChannelQuantization& output);

  /// `row_sums` has an entry for each row of the result, or is null if there is nothing to correct.
  void write(const SumTile& tile, const int32_t* row_sums) const;

  int32_t* integers = nullptr;
  uint8_t* codes = nullptr;
  CodeWriter rounding = {};
  /// Has no bias left to add.
  Epilogue epilogue = {};

  int64_t columns;
  /// A number for each column, and a vector's room after the last. The zeros may be left out.
  Tensor<int32_t> offsets;
  Tensor<int32_t> weight_zeros;
  Tensor<float> scales;
  Tensor<float> shifts;

  /// For codes after a residual or an activation: what turns the floats into steps.
  Tensor<float> late_scales;
  Tensor<float> late_shifts;
  /// For other codes, `scales` and `shifts` give steps at once. These are their bounds.
  Tensor<float> lows;
  Tensor<float> highs;
};

}  // namespace onnxconv
