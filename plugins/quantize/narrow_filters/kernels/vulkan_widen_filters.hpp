// Narrow filters as the floats that a convolution reads.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/vulkan_narrow_numbers.hpp"
#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

inline constexpr auto widen_filters_shader = spirv({
#include "onnxconv/kernels/vulkan_widen_filters.comp.inc"
});

struct WidenOptions {
  /// Both are [...][blocks][panel_width]. Without zero points, the middle code stands for zero.
  View<float> scales = {};
  View<uint8_t> zero_points = {};
  /// With 4, a byte holds the codes of two successive inputs, the first in its low bits.
  int64_t bits = 8;
  /// Zero means all that are packed.
  int64_t inputs = 0;
  /// How many inputs share a scale. Zero means all.
  int64_t block_size = 0;
};

// onnxconv-names: widen_filters(codes) -> filters
/// (codes - zero_points) * scales, for codes packed as [...][inputs][panel_width]. T is uint8_t,
/// Float16 or BFloat16, and the last two have no zero point.
template <class T>
Tensor<float> widen_filters(Context& ctx, const View<T>& codes, const WidenOptions& options = {}) {
  struct Parameters {
    Int vectors;
    Int inputs;
    Int block_size;
  };
  const bool has_nibbles = sizeof(T) == 1 && options.bits == 4;
  const int64_t in_code = has_nibbles ? 2 : 1;
  const int64_t rows = codes.dim(-2);
  const int64_t inputs = options.inputs > 0 ? options.inputs : rows * in_code;
  const int64_t block_size = options.block_size > 0 ? options.block_size : max_dim(inputs, 1);
  const int64_t blocks = codes.shape().product(0, codes.rank() - 2) * ceil_div(inputs, block_size);
  const auto fits = [&](const AnyView& list) {
    return !list.present() || list.size() == blocks * panel_width;
  };
  if (codes.dim(-1) != panel_width || ceil_div(inputs, in_code) != rows || !fits(options.scales) ||
      !fits(options.zero_points)) {
    fail("filters packed as ", codes.shape(), " do not suit their scales or ", inputs, " inputs");
  }
  Shape shape = codes.shape();
  shape[shape.size() - 2] = inputs;
  Tensor<float> filters = ctx.allocate<float>(shape);
  ctx.dispatch({.shader = widen_filters_shader,
                .constants = {number_kind<T>(), has_nibbles, options.scales.present(),
                              options.zero_points.present()},
                .groups = ctx.groups_for(filters.size() / 4),
                .writes = {filters},
                .reads = {codes, options.scales, options.zero_points}},
               Parameters{filters.size() / 4, inputs, block_size});
  return filters;
}

}  // namespace onnxconv::vulkan
