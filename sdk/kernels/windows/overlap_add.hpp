// The reverse of gathering windows: the value of each tap is added to the pixel under it.
#pragma once

#include <algorithm>
#include <type_traits>

#include "onnxconv/kernels/sliding_windows.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Sums terms [batch, channels, taps, windows] into [batch, channels, image...]. Each channel
/// starts from its bias, if there is one.
template <class T>
Tensor<T> overlap_add(Context& ctx, const SlidingWindows& windows, const T* terms, int64_t batch,
                      int64_t channels, const View<T>& bias = {}) {
  // Integers are summed without a sign, so that overflow wraps.
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  Tensor<T> y = ctx.allocate<T>(windows.image({batch, channels}));
  const int64_t pixels = y.shape().product(2);
  const int64_t count = windows.grid().product();
  const int64_t taps = windows.kernel().product();
  const int64_t stride = windows.last().stride;
  if (y.size() == 0) return y;
  // Each plane has the same runs. They go tap by tap, since a vector that is read across two that
  // were just written stalls.
  struct Run {
    int64_t term;
    int64_t pixel;
    int64_t length;
  };
  const int64_t rows = count / max_dim(windows.last().output, 1);
  const Tensor<Run> runs = ctx.filled<Run>({taps, rows}, {0, 0, 0});
  windows.visit_runs(0, count, [&](int64_t tap, int64_t window, int64_t pixel, int64_t length) {
    runs[tap * rows + window / windows.last().output] = {tap * count + window, pixel, length};
  });
  const auto add_runs = [&](const T* __restrict from, T* __restrict plane, auto step) {
    for (const auto [term, pixel, length] : runs) {
      for (int64_t i = 0; i < length; ++i) {
        T& sum = plane[pixel + i * step];
        sum = static_cast<T>(static_cast<Sum>(sum) + static_cast<Sum>(from[term + i]));
      }
    }
  };
  const auto add_plane = [&](const T* from, T* plane) {
    if (stride == 1) return add_runs(from, plane, std::integral_constant<int64_t, 1>());
    add_runs(from, plane, stride);
  };
  const double cost = static_cast<double>(taps) * static_cast<double>(count);
  ctx.parallel_for(batch * channels, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::fill_n(y.data() + i * pixels, pixels, bias.present() ? bias[i % channels] : T{0});
      add_plane(terms + i * taps * count, y.data() + i * pixels);
    }
  });
  return y;
}

}  // namespace onnxconv
