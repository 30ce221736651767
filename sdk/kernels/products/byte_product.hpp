// The product of bytes with packed signed bytes, which every 8-bit product comes down to.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/kernels/epilogue.hpp"
#include "onnxconv/kernels/product_driver.hpp"
#include "onnxconv/kernels/quantized_tensor.hpp"

namespace onnxconv {

/// How many elements past its operand's last one a product may read, when it does not end evenly.
inline constexpr int64_t byte_slack = 64;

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
  static constexpr int most_rows = std::max(simd::Instructions::rows, 6);
  static constexpr int most_vectors = std::max(simd::Instructions::vectors, 4);

  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
  std::array<std::array<simd::Int32s, most_rows>, most_vectors> sums;
};

/// What becomes of sums: less the share of the zero points, they are the result as integers. Scaled
/// and with their bias, they are that as floats or as codes. The caller sets one of the three.
struct SumWriter {
  /// The scales and the bias are divided by `output_scale`.
  SumWriter(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
            const View<float>& bias = {}, float output_scale = 1);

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
};

/// Multiplies rows of LeftByte by one group of weights in the layout Packing::bytes. They give the
/// writer's columns from `first_column` on.
void byte_product(Context& ctx, const products::LeftRows& a, const int8_t* weights,
                  int64_t first_column, int64_t columns, const SumWriter& writer);

/// The same for the rows along the last axis of x, and all the columns.
void byte_product(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
                  const SumWriter& writer);

}  // namespace onnxconv
