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
      add_axis(options, i, input[first + i]);
      shape[first + i] = axes[i].output;
    }
  }

  /// What an average divides by, along one axis.
  int64_t divisor(int i, int64_t window, bool count_pads) const {
    const ConvAxis& axis = axes[i];
    const int64_t start = axis.source(window, 0) + (count_pads ? axis.before : 0);
    const int64_t size = count_pads ? axis.before + axis.input + after_[i] : axis.input;
    return clip_positions(start, axis.dilation, axis.kernel, size).count;
  }

  /// Of the result.
  Shape shape;
  int64_t inner = 1;

 private:
  void add_axis(PoolOptions options, int i, int64_t input) {
    const int count = options.kernel.size();
    const int64_t after = options.pads.get(i + count, 0);
    const int64_t span = (options.kernel[i] - 1) * options.dilations.get(i, 1) + 1;
    if (options.ceil_mode) {
      if (options.pads.empty()) options.pads = Ints::filled(2 * count, 0);
      options.pads[i + count] = min_dim(after + options.strides.get(i, 1), span) - 1;
    }
    const bool given = options.padding == ConvPadding::given;
    if (given && options.pads.get(i, 0) + input + options.pads.get(i + count, 0) < span) {
      fail("a pooling window of ", span, " exceeds its input of ", input, " and the pads");
    }
    add(conv_axis(options, i, count, input, options.kernel[i]));
    after_.push_back(given ? after : max_dim(last().covered() - last().before - input, 0));
  }

  // The padding at the end of each axis.
  Shape after_;
};

}  // namespace pooling
}  // namespace onnxconv
