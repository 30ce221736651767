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

  /// Where each window starts.
  Tensor<int64_t> corners(Context& ctx) const {
    SlidingWindows first_taps = windows;
    for (ConvAxis& axis : first_taps.axes) {
      axis.kernel = 1;
    }
    Tensor<int64_t> table = ctx.allocate<int64_t>(windows.grid({images}));
    const auto note = [to = table.data(), stride = windows.last().stride, size = channels](
                          int64_t, int64_t window, int64_t pixel, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        to[window + i] = (pixel + i * stride) * size;
      }
    };
    first_taps.visit_runs(0, table.size(), note);
    return table;
  }

  /// A run is a row of the kernel if the elements of that are adjacent, and otherwise one tap.
  bool rows_are_runs() const { return !grouped && windows.last().dilation == 1; }
  int64_t run_count() const { return windows.kernel().product(0, windows.rank - rows_are_runs()); }

  /// Where a window's runs start, from its corner. There must be a window.
  Tensor<int64_t> runs(Context& ctx) const {
    Tensor<int64_t> table = ctx.allocate<int64_t>({run_count()});
    const int64_t unit = rows_are_runs() ? windows.last().input * channels : channels;
    windows.visit_taps(0, windows.rank - rows_are_runs(),
                       [&](int64_t run, int64_t start) { table[run] = start * unit; });
    return table;
  }
};

}  // namespace onnxconv
