// The product of unsigned bytes with packed signed ones, which every 8-bit layer comes down to.
#pragma once

#include <cstdint>
#include <span>

#include "onnxconv/kernels/epilogue.hpp"
#include "onnxconv/kernels/quantized_tensor.hpp"

namespace onnxconv {

/// How many bytes past its operand's last one a product may read, when it does not end evenly.
inline constexpr int64_t byte_slack = 64;

/// Exact sums for a few rows and columns of a result.
struct SumTile {
  static constexpr int most_rows = 6;
  static constexpr int most_vectors = 4;

  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
  std::array<std::array<simd::Int32s, most_rows>, most_vectors> sums;
};

/// What becomes of sums: (sum + offset - weight_zero * row_sum) * scale + shift, as floats or as
/// codes. The lists have an entry for each column, and a vector's room after the last.
struct SumWriter {
  const int32_t* offsets = nullptr;
  const float* scales = nullptr;
  const float* shifts = nullptr;
  /// Null if all are zero.
  const int32_t* weight_zeros = nullptr;
  int64_t stride = 0;

  /// Where codes go. If it is null, floats go through the epilogue, which has no bias left to add.
  uint8_t* codes = nullptr;
  CodeWriter rounding = {};
  Epilogue epilogue = {};

  /// `row_sums` has an entry for each row of the result, or is null if there is nothing to correct.
  void write(const SumTile& tile, const int32_t* row_sums) const;
};

/// Rows of bytes, each of which is several runs of equal length.
struct ByteRows {
  const uint8_t* data = nullptr;
  int64_t count = 0;
  /// Where each row starts. If it is null, they follow one another.
  const int64_t* starts = nullptr;
  /// Where each run starts in its row.
  std::span<const int64_t> runs = {};
  int64_t run_length = 0;

  const uint8_t* row(int64_t i) const {
    return data + (starts != nullptr ? starts[i] : i * run_length);
  }
};

/// Multiplies by weights [columns / 16][runs][run_length / 4][16][4], padded with zeros. They give
/// the writer's columns from `first_column` on.
void byte_product(Context& ctx, const ByteRows& a, const int8_t* weights, int64_t first_column,
                  int64_t columns, const SumWriter& writer);

}  // namespace onnxconv
