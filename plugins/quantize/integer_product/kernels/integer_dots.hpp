// The inner loops of integer matrix products and convolutions.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv::detail {

/// Rows of differences of two 8-bit numbers, each filled up with zeros to `padded_depth`.
struct DotRows {
  const int16_t* data;
  int64_t count;
};

/// The row length that leaves the vector loop no remainder.
constexpr int64_t padded_depth(int64_t depth) { return ceil_div(depth, 32) * 32; }

/// `rows` rows of `depth` elements in that form. Copies only if it must.
View<int16_t> pad_rows(Context& ctx, const View<int16_t>& matrix, int64_t rows, int64_t depth);

/// Sets `result[i * stride + j]` to the dot product of rows i of `a` and j of `b`. Sums wrap.
void all_dots(DotRows a, DotRows b, int64_t depth, int32_t* result, int64_t stride);

/// Adds `x[i * stride] * weight` to each of `count` sums, which wrap.
inline void add_scaled(int32_t* __restrict sums, int64_t count, const int16_t* x, int64_t stride,
                       int16_t weight) {
  const auto add = [&](int64_t step) {
    for (int64_t i = 0; i < count; ++i) {
      sums[i] = static_cast<int32_t>(static_cast<uint32_t>(sums[i]) + x[i * step] * weight);
    }
  };
  // A step that the compiler knows gives whole vector loads.
  if (stride == 1) return add(1);
  if (stride == 2) return add(2);
  add(stride);
}

}  // namespace onnxconv::detail
