#include "onnxconv/kernels/conv_integer.hpp"

#include <algorithm>

#include "onnxconv/kernels/framed_windows.hpp"
#include "onnxconv/kernels/integer_dots.hpp"

namespace onnxconv::detail {
namespace {

// A convolution of a framed image: result `p` of a group reads its elements `windows[p] + taps[k]`.
struct Windows {
  Windows(Context& ctx, const View<int16_t>& x, const Shape& weights, const SlidingWindows& sliding,
          int64_t groups)
      : result(sliding.grid({x.dim(0), weights[0]})),
        groups(groups),
        filters(weights[0] / groups),
        last_stride(sliding.last().stride) {
    FramedWindows planes{.windows = sliding, .images = x.shape().product(0, 2)};
    const auto copy = [&](int64_t first, int64_t count, int16_t* to) {
      return std::copy_n(x.data() + first, count, to);
    };
    image = planes.padded() ? planes.frame(ctx, int16_t{0}, 0, copy) : x;
    const FramedWindows plane{.windows = planes.windows, .grouped = true};
    const int64_t plane_size = plane.windows.image().product();
    group_size = weights[1] * plane_size;
    windows = plane.corners(ctx);
    const Tensor<int64_t> plane_taps = plane.runs(ctx);
    taps = ctx.allocate<int64_t>({weights[1], plane_taps.size()});
    int64_t* to = taps.data();
    for (int64_t channel = 0; channel < weights[1]; ++channel) {
      to = std::transform(plane_taps.begin(), plane_taps.end(), to,
                          [=](int64_t tap) { return channel * plane_size + tap; });
    }
  }

  Shape result;
  int64_t groups;
  // Of one group.
  int64_t filters;
  int64_t group_size = 0;
  int64_t last_stride;
  View<int16_t> image;
  View<int64_t> windows;
  Tensor<int64_t> taps;
};

// With few filters in a group, as in a depthwise convolution, gathering windows does not pay.
void convolve_rows(Context& ctx, const Windows& plan, const View<int16_t>& weights, int32_t* y) {
  const int64_t pixels = plan.windows.size();
  const int64_t depth = plan.taps.size();
  const int64_t width = plan.result.back();
  const double cost = 0.1 * static_cast<double>(pixels * depth);
  ctx.parallel_for(plan.result.product(0, 2), cost, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      const int16_t* group = plan.image.data() + plane / plan.filters * plan.group_size;
      const int16_t* filter = weights.data() + plane % plan.result[1] * depth;
      std::fill_n(y + plane * pixels, pixels, 0);
      for (int64_t p = 0; p < pixels; p += width) {
        for (int64_t k = 0; k < depth; ++k) {
          add_scaled(y + plane * pixels + p, width, group + plan.windows[p] + plan.taps[k],
                     plan.last_stride, filter[k]);
        }
      }
    }
  });
}

void gather_window(int16_t* __restrict row, const int16_t* window, const View<int64_t>& taps) {
  for (const int64_t tap : taps) {
    *row++ = window[tap];
  }
}

void convolve_windows(Context& ctx, const Windows& plan, const View<int16_t>& weights, int32_t* y) {
  constexpr int64_t block = 32;
  const int64_t pixels = plan.windows.size();
  const int64_t depth = plan.taps.size();
  const int64_t length = padded_depth(depth);
  const int64_t blocks = ceil_div(pixels, block);
  const View<int16_t> filters = pad_rows(ctx, weights, plan.result[1], depth);
  const Tensor<int16_t> scratch = ctx.filled<int16_t>({ctx.threads(), block, length}, 0);
  const double cost =
      static_cast<double>(block * length) * (0.5 + 0.02 * static_cast<double>(plan.filters));
  const int64_t tasks = plan.result[0] * plan.groups * blocks;
  ctx.parallel_for(tasks, cost, [&](int64_t begin, int64_t end, int thread) {
    int16_t* rows = scratch.data() + thread * block * length;
    for (int64_t task = begin; task < end; ++task) {
      const int64_t group = task / blocks;
      const int64_t first = task % blocks * block;
      const int64_t count = std::min(block, pixels - first);
      const int16_t* image = plan.image.data() + group * plan.group_size;
      for (int64_t i = 0; i < count; ++i) {
        gather_window(rows + i * length, image + plan.windows[first + i], plan.taps);
      }
      all_dots({filters.data() + group % plan.groups * plan.filters * length, plan.filters},
               {rows, count}, depth, y + group * plan.filters * pixels + first, pixels);
    }
  });
}

}  // namespace

Tensor<int32_t> convolve_centered(Context& ctx, const View<int16_t>& x,
                                  const View<int16_t>& weights, const ConvOptions& options) {
  const SlidingWindows sliding = conv_windows(x.shape(), weights.shape(), options);
  Tensor<int32_t> y = ctx.allocate<int32_t>(sliding.grid({x.dim(0), weights.dim(0)}));
  if (y.size() == 0) return y;
  const Windows plan(ctx, x, weights.shape(), sliding, options.groups);
  (plan.filters < 4 ? convolve_rows : convolve_windows)(ctx, plan, weights, y.data());
  return y;
}

}  // namespace onnxconv::detail
