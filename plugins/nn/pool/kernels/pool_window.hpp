// Where the windows of a pooling op fall.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onnxconv/kernels/conv_axis.hpp"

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

/// The taps of one window that lie within some bounds.
struct Taps {
  /// The position in the input of the first.
  int64_t first = 0;
  int64_t count = 0;
};

struct Axis : ConvAxis {
  int64_t after = 0;

  Taps within(int64_t result, int64_t begin, int64_t end) const {
    const int64_t start = source(result, 0);
    if (start >= begin && start + span() <= end) return {start, kernel};
    const int64_t skipped = ceil_div(max_dim(begin - start, 0), dilation);
    const int64_t reached = min_dim(ceil_div(max_dim(end - start, 0), dilation), kernel);
    return reached > skipped ? Taps{source(result, skipped), reached - skipped} : Taps{};
  }
  /// The taps on the input.
  Taps taps(int64_t result) const { return within(result, 0, input); }
  /// What an average divides by.
  int64_t divisor(int64_t result, bool count_pads) const {
    return (count_pads ? within(result, -before, input + after) : taps(result)).count;
  }
};

/// The input as [images, spatial axes..., inner].
struct Windows {
  Windows(const Shape& input, const PoolOptions& options)
      : rank(options.kernel.size()), shape(input) {
    if (rank < 1 || input.size() != rank + 2) {
      fail("cannot pool ", input, " with the kernel ", options.kernel);
    }
    inner = options.channels_last ? input.back() : 1;
    const int first = options.channels_last ? 1 : 2;
    for (int i = 0; i < rank; ++i) {
      axes[i] = make_axis(options, i, input[first + i]);
      shape[first + i] = axes[i].output;
      image_size *= axes[i].input;
    }
  }

  /// Calls `visit(position)` for each tap on the input of one window over the first `count` axes.
  /// Windows and positions are numbered row by row over the images and those axes.
  template <class Visit>
  void visit_taps(int64_t window, int count, const Visit& visit) const {
    if (count == 0) return visit(window);
    std::array<Taps, max_rank> taps;
    for (int i = count - 1; i >= 0; --i) {
      taps[i] = axes[i].taps(window % axes[i].output);
      window /= axes[i].output;
    }
    descend(taps.data(), 0, count, window, visit);
  }

  int rank;
  /// Of the result.
  Shape shape;
  int64_t image_size = 1;
  int64_t inner = 1;
  std::array<Axis, max_rank> axes;

 private:
  Axis make_axis(PoolOptions options, int i, int64_t input) const {
    const int64_t after = options.pads.get(i + rank, 0);
    const int64_t span = (options.kernel[i] - 1) * options.dilations.get(i, 1) + 1;
    if (options.ceil_mode) {
      if (options.pads.empty()) options.pads = Ints::filled(2 * rank, 0);
      options.pads[i + rank] = min_dim(after + options.strides.get(i, 1), span) - 1;
    }
    const bool given = options.padding == ConvPadding::given;
    if (given && options.pads.get(i, 0) + input + options.pads.get(i + rank, 0) < span) {
      fail("a pooling window of ", span, " exceeds its input of ", input, " and the pads");
    }
    const ConvAxis axis = conv_axis(options, i, rank, input, options.kernel[i]);
    return {axis, given ? after : max_dim(axis.covered() - axis.before - input, 0)};
  }

  template <class Visit>
  void descend(const Taps* taps, int axis, int count, int64_t outer, const Visit& visit) const {
    for (int64_t k = 0; k < taps[axis].count; ++k) {
      const int64_t position =
          outer * axes[axis].input + taps[axis].first + k * axes[axis].dilation;
      if (axis + 1 == count) {
        visit(position);
      } else {
        descend(taps, axis + 1, count, position, visit);
      }
    }
  }
};

}  // namespace pooling
}  // namespace onnxconv
