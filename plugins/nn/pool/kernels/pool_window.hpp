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
      add(conv_axis(options, i, input.size() - 2, input[first + i], options.kernel[i],
                    options.ceil_mode));
      shape[first + i] = axes[i].output;
    }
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
