// Where the windows of a pooling op fall.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/sliding_windows.hpp"

namespace onnxconv {

struct PoolOptions {
  Ints kernel{};
  Ints strides{};
  Ints pads{};
  ConvPadding padding = ConvPadding::given;
  Ints dilations{};
  /// Adds a last window that overhangs the pads, unless it would start past the input.
  bool ceil_mode = false;
  /// For average_pool: the pads count towards the divisor.
  bool count_pads = false;
  /// So does the part of a window that is longer than the padded input.
  bool count_overhang = false;
  /// For lp_pool.
  float p = 2;
  /// For max_pool_with_indices: the first spatial axis varies fastest in an index.
  bool column_major = false;
  /// The input is [batch, ..., channels], and so is the result.
  bool channels_last = false;
};

namespace pooling {

/// The input as [images, spatial axes..., inner].
struct Windows : SlidingWindows {
  Windows(const Shape& input, const PoolOptions& options) : shape(input) {
    if (options.kernel.empty() || input.size() != options.kernel.size() + 2) {
      fail("cannot pool ", input, " with the kernel ", options.kernel);
    }
    inner = options.channels_last ? input.back() : 1;
    const int first = options.channels_last ? 1 : 2;
    for (int i = 0; i < options.kernel.size(); ++i) {
      add(axis_of(options, i, input[first + i]));
      shape[first + i] = axes[i].output;
    }
  }

  /// `ceil_mode` adds a window that overhangs the pads, unless it would start past the input.
  /// Without it, only a first window may overhang, by less than a stride.
  static ConvAxis axis_of(const PoolOptions& options, int i, int64_t input) {
    const int axes = options.kernel.size();
    if (options.padding != ConvPadding::given) {
      return conv_axis(options, i, axes, input, options.kernel[i]);
    }
    ConvAxis axis = ConvAxis::of(options, i, axes, options.kernel[i]);
    const int64_t span = axis.span();
    const int64_t after =
        options.ceil_mode ? min_dim(axis.after + axis.stride, span) - 1 : axis.after;
    const int64_t spare = axis.before + input + after - span;
    axis.input = input;
    axis.output = (options.ceil_mode ? floor_div(spare, axis.stride) : spare / axis.stride) + 1;
    if (axis.output < 0 || (input == 0 && spare < 0)) {
      fail("a window of ", span, " exceeds its padded input of ", spare + span);
    }
    if (options.count_overhang && spare < 0) axis.after -= spare;
    return axis;
  }

  /// What an average divides by, along one axis.
  int64_t divisor(int i, int64_t window, bool count_pads) const {
    const ConvAxis& axis = axes[i];
    const int64_t start = axis.source(window, 0) + (count_pads ? axis.before : 0);
    const int64_t size = count_pads ? axis.before + axis.input + axis.after : axis.input;
    return clip_positions(start, axis.dilation, axis.kernel, size).count;
  }

  /// Of the result.
  Shape shape;
  int64_t inner = 1;
};

}  // namespace pooling
}  // namespace onnxconv
