// Zeroes one triangle of each matrix. `diagonal` counts upwards from the main one, and is kept.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {
namespace moves {

inline constexpr auto trilu_shader = spirv({
#include "onnxconv/kernels/vulkan_trilu.comp.inc"
});

template <class T>
Tensor<T> triangle(Context& ctx, const View<T>& input, int64_t diagonal, bool upper) {
  const int64_t rows = input.dim(-2);
  const int64_t columns = input.dim(-1);
  Tensor<T> result = ctx.allocate<T>(input.shape());
  struct Parameters {
    Int count, rows, columns, diagonal, is_upper;
  };
  ctx.dispatch(
      {.shader = trilu_shader,
       .constants = {input.width()},
       .groups = ctx.groups_for(input.size()),
       .writes = {result},
       .reads = {input}},
      Parameters{input.size(), rows, columns, std::clamp(diagonal, -rows, columns), upper ? 1 : 0});
  return result;
}

}  // namespace moves

template <class T>
Tensor<T> upper_triangle(Context& ctx, View<T> input, int64_t diagonal = 0) {
  return moves::triangle(ctx, input, diagonal, true);
}

template <class T>
Tensor<T> lower_triangle(Context& ctx, View<T> input, int64_t diagonal = 0) {
  return moves::triangle(ctx, input, diagonal, false);
}

}  // namespace onnxconv::vulkan
