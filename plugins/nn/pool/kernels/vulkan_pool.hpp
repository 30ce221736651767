// Maxima, averages and norms of sliding windows, over any number of spatial axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onnxconv/kernels/pool_window.hpp"
#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {
namespace pooling {

using onnxconv::pooling::Windows;

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_pool.comp.inc"
});

// `sum` and `share` are the two halves of an average.
enum class Kind : uint8_t { max, average, norm, sum, share };

inline constexpr int axes_in_pass = 3;

struct Axis {
  Axis() : Axis(ConvAxis{}, false) {}
  Axis(const ConvAxis& axis, bool count_pads)
      : size(axis.input),
        results(axis.output),
        kernel(axis.kernel),
        stride(axis.stride),
        dilation(axis.dilation),
        before(axis.before),
        first_counted(count_pads ? -axis.before : 0),
        end_counted(axis.input + (count_pads ? axis.after : 0)) {}

  Int size, results, kernel, stride, dilation, before, first_counted, end_counted;
};

// Pools the spatial axes from `begin` to `end`.
inline Tensor<float> pool_axes(Context& ctx, const View<float>& x, Kind kind,
                               const Windows& windows, int begin, int end,
                               const PoolOptions& options) {
  struct Parameters {
    std::array<Axis, axes_in_pass> axes;
    Int count, inner;
    float tap_power, total_power;
  };
  const int leading = options.channels_last ? 1 : 2;
  Shape shape = x.shape();
  std::array<Axis, axes_in_pass> axes;
  for (int i = begin; i < end; ++i) {
    shape[leading + i] = windows.axes[i].output;
    axes[axes_in_pass - end + i] = Axis(windows.axes[i], options.count_pads);
  }
  Tensor<float> y = ctx.allocate<float>(shape);
  ctx.dispatch({.shader = shader,
                .constants = {static_cast<int64_t>(kind)},
                .groups = ctx.groups_for(y.size()),
                .writes = {y},
                .reads = {x}},
               Parameters{axes, y.size(), shape.product(leading + end), begin == 0 ? options.p : 1,
                          end == windows.rank ? 1 / options.p : 1});
  return y;
}

// Each kind is separable, so a large window takes several passes, in which it has far fewer taps.
// The quotient or the root comes after them all, so that exact sums give an exact result.
inline View<float> pool(Context& ctx, View<float> x, Kind kind, const PoolOptions& options) {
  constexpr int64_t most_taps = 64;
  const Windows windows(x.shape(), options);
  const bool is_one_pass = windows.rank <= axes_in_pass && options.kernel.product() <= most_taps;
  if (kind == Kind::average && windows.rank > 1 && !is_one_pass) kind = Kind::sum;
  for (int begin = 0, end = 0; begin < windows.rank; begin = end) {
    end = begin + 1;
    while (end < windows.rank && end - begin < axes_in_pass &&
           options.kernel.product(begin, end + 1) <= most_taps) {
      ++end;
    }
    x = pool_axes(ctx, x, kind, windows, begin, end, options);
  }
  for (int begin = 0; kind == Kind::sum && begin < windows.rank; begin += axes_in_pass) {
    const int end = std::min(begin + axes_in_pass, windows.rank);
    x = pool_axes(ctx, x, Kind::share, windows, begin, end, options);
  }
  return x;
}

}  // namespace pooling

/// A window that holds a NaN gives NaN.
inline View<float> max_pool(Context& ctx, View<float> x, const PoolOptions& options) {
  return pooling::pool(ctx, std::move(x), pooling::Kind::max, options);
}

inline View<float> average_pool(Context& ctx, View<float> x, const PoolOptions& options) {
  return pooling::pool(ctx, std::move(x), pooling::Kind::average, options);
}

inline View<float> lp_pool(Context& ctx, View<float> x, const PoolOptions& options) {
  return pooling::pool(ctx, std::move(x), pooling::Kind::norm, options);
}

}  // namespace onnxconv::vulkan
