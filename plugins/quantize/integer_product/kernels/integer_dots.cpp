#include "onnxconv/kernels/integer_dots.hpp"

#include <algorithm>

namespace onnxconv::detail {
namespace {

// So many products of 9-bit numbers cannot overflow an int32_t.
constexpr int64_t safe_depth = 32768;

// Compilers turn each sum into multiply-adds of pairs, and keep the whole tile in registers.
template <int Rows, int Columns>
void add_tile(const int16_t* a, const int16_t* b, int64_t length, int64_t count, int32_t* result,
              int64_t stride) {
  int32_t sums[Rows][Columns] = {};
  for (int64_t k = 0; k < (count & ~int64_t{31}); ++k) {
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Columns; ++j) {
        sums[i][j] += a[i * length + k] * b[j * length + k];
      }
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) {
      result[i * stride + j] = static_cast<int32_t>(int64_t{result[i * stride + j]} + sums[i][j]);
    }
  }
}

template <int Rows>
void dots_of_rows(const int16_t* a, DotRows b, int64_t length, int32_t* result, int64_t stride) {
  for (int i = 0; i < Rows; ++i) {
    std::fill_n(result + i * stride, b.count, 0);
  }
  for (int64_t k = 0; k < length; k += safe_depth) {
    const int64_t count = std::min(safe_depth, length - k);
    int64_t j = 0;
    for (; j + 4 <= b.count; j += 4) {
      add_tile<Rows, 4>(a + k, b.data + j * length + k, length, count, result + j, stride);
    }
    for (; j < b.count; ++j) {
      add_tile<Rows, 1>(a + k, b.data + j * length + k, length, count, result + j, stride);
    }
  }
}

}  // namespace

View<int16_t> pad_rows(Context& ctx, const View<int16_t>& matrix, int64_t rows, int64_t depth) {
  const int64_t length = padded_depth(depth);
  if (length == depth) return matrix;
  Tensor<int16_t> padded = ctx.filled<int16_t>({rows, length}, 0);
  for (int64_t i = 0; i < rows; ++i) {
    std::copy_n(matrix.data() + i * depth, depth, padded.data() + i * length);
  }
  return padded;
}

void all_dots(DotRows a, DotRows b, int64_t depth, int32_t* result, int64_t stride) {
  const int64_t length = padded_depth(depth);
  int64_t i = 0;
  for (; i + 4 <= a.count; i += 4) {
    dots_of_rows<4>(a.data + i * length, b, length, result + i * stride, stride);
  }
  for (; i < a.count; ++i) {
    dots_of_rows<1>(a.data + i * length, b, length, result + i * stride, stride);
  }
}

}  // namespace onnxconv::detail
