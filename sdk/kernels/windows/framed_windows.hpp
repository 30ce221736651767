// Once images stand in a frame of their padding, every window is the same few runs of elements at
// fixed offsets from its corner. So kernels read windows where they lie, through two tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "onnxconv/kernels/sliding_windows.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Windows on [images, spatial..., channels]. If they are `padded`, the tables need a `frame`.
struct FramedWindows {
  SlidingWindows windows;
  int64_t images = 1;
  int64_t channels = 1;
  /// Whether a window takes only some of a pixel's channels.
  bool grouped = false;

  bool padded() const {
    return std::any_of(windows.axes.begin(), windows.axes.begin() + windows.rank,
                       [](const ConvAxis& axis) { return axis.padded(); });
  }

  /// Copies the images into a frame of `zero`, with `slack` more of those after it, and moves the
  /// windows there. `copy(first, count, to)` copies elements of the images, and returns their end.
  template <class T, class Copy>
  Tensor<T> frame(Context& ctx, T zero, int64_t slack, const Copy& copy) {
    // Each row of the frame is a window of one tap on the rows of the images.
    SlidingWindows rows{ConvAxis()};
    const ConvAxis width = windows.last();
    for (ConvAxis& axis : std::span(windows.axes.data(), windows.rank)) {
      const int64_t covered = axis.covered();
      if (&axis != &windows.last())
        rows.add({.input = axis.input, .output = covered, .before = axis.before});
      axis.input = covered;
      axis.before = 0;
    }
    const int64_t count = checked_size(rows.grid({images}));
    const int64_t size = checked_size({count, width.covered(), channels});
    Tensor<T> frame = ctx.allocate<T>({size + slack});
    const int64_t length = width.covered() * channels;
    const int64_t source_length = width.input * channels;
    const int64_t left = std::min(width.before * channels, length);
    const int64_t inside = std::min(source_length, length - left);
    const double cost = 0.04 * static_cast<double>(sizeof(T)) * static_cast<double>(length);
    ctx.parallel_for(count, cost, [&](int64_t begin, int64_t end) {
      T* written = frame.data() + end * length;
      rows.visit_runs(begin, end, [&](int64_t, int64_t first, int64_t source, int64_t run) {
        T* to = frame.data() + first * length;
        for (int64_t i = 0; i < run; ++i) {
          T* const start = frame.data() + (first + i) * length + left;
          std::fill(to, start, zero);
          to = copy((source + i) * source_length, inside, start);
        }
        std::fill(to, std::exchange(written, frame.data() + first * length), zero);
      });
      std::fill(frame.data() + begin * length, written, zero);
    });
    std::fill_n(frame.data() + size, slack, zero);
    return frame;
  }

  /// The same for images that are copied as they are, into zeros.
  template <class T>
  Tensor<T> frame(Context& ctx, const T* x, int64_t slack = 0) {
    return frame(ctx, T{}, slack, [x](int64_t first, int64_t count, T* to) {
      return std::copy_n(x + first, count, to);
    });
  }

  /// Where each window starts. There must be one.
  Tensor<int64_t> corners(Context& ctx) const {
    return offsets(ctx, windows.grid({images}), &ConvAxis::stride);
  }

  /// A run is a row of the kernel if the elements of that are adjacent, and otherwise one tap.
  bool rows_are_runs() const { return !grouped && windows.last().dilation == 1; }
  /// The runs of a window, as [1, spatial...].
  Shape run_grid() const {
    Shape counts = windows.kernel({1});
    if (rows_are_runs()) counts.back() = 1;
    return counts;
  }

  /// Where a window's runs start, from its corner.
  Tensor<int64_t> runs(Context& ctx) const { return offsets(ctx, run_grid(), &ConvAxis::dilation); }

 private:
  // Of a grid of pixels [images, spatial...], which are `spacing` apart along each axis.
  Tensor<int64_t> offsets(Context& ctx, const Shape& counts, int64_t ConvAxis::* spacing) const {
    Tensor<int64_t> table = ctx.allocate<int64_t>(counts);
    int64_t* const to = table.data();
    to[0] = 0;
    int64_t known = 1;
    int64_t unit = channels;
    for (int i = windows.rank; i >= 0; known *= counts[i--]) {
      const ConvAxis axis = i > 0 ? windows.axes[i - 1] : ConvAxis();
      const int64_t step = unit * (axis.*spacing);
      for (int64_t j = known, end = known * counts[i]; j < end; ++j) {
        to[j] = to[j - known] + step;
      }
      unit *= axis.input;
    }
    return table;
  }
};

}  // namespace onnxconv
