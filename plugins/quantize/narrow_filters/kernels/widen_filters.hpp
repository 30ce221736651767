// Narrow filters as the floats that a convolution reads.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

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
Tensor<float> widen_filters(Context& ctx, const View<T>& codes, const WidenOptions& options = {});

}  // namespace onnxconv
