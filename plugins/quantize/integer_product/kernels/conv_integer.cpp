#include "onnxconv/kernels/conv_integer.hpp"

#include <algorithm>
#include <array>

#include "onnxconv/kernels/integer_dots.hpp"

namespace onnxconv::detail {
namespace {

// Where each element of a grid lies, given the step along each of its axes.
Tensor<int64_t> grid_offsets(Context& ctx, const Shape& grid, const Shape& steps) {
  Tensor<int64_t> offsets = ctx.allocate<int64_t>(grid);
  const Rows<1> rows(grid, {steps});
  rows.visit(0, rows.count(), [&](int64_t row, const auto& first) {
    for (int64_t i = 0; i < rows.length(); ++i) {
      offsets[row * rows.length() + i] = first[0] + i * rows.step(0);
    }
  });
  return offsets;
}

View<int16_t> pad_image(Context& ctx, const View<int16_t>& x, const Shape& shape, int64_t origin) {
  if (shape == x.shape()) return x;
  Tensor<int16_t> padded = ctx.filled<int16_t>(shape, 0);
  const Rows<1> rows(x.shape(), {dense_strides(shape)});
  rows.visit(0, rows.count(), [&](int64_t row, const auto& first) {
    const int16_t* source = x.data() + row * rows.length();
    int16_t* target = padded.data() + origin + first[0];
    for (int64_t i = 0; i < rows.length(); ++i) {
      target[i * rows.step(0)] = source[i];
    }
  });
  return padded;
}

// A convolution of a padded image: result `p` of a group reads its elements `windows[p] + taps[k]`.
struct Windows {
  Windows(Context& ctx, const View<int16_t>& x, const Shape& weights, const ConvOptions& options)
      : result{x.dim(0), weights[0]}, groups(options.groups), filters(weights[0] / groups) {
    const int axes = x.rank() - 2;
    Shape padded = x.shape();
    std::array<ConvAxis, max_rank> spatial;
    for (int i = 0; i < axes; ++i) {
      spatial[i] = conv_axis(options, i, axes, x.dim(i + 2), weights[i + 2]);
      padded[i + 2] = std::max(spatial[i].covered(), spatial[i].before + spatial[i].input);
      result.push_back(spatial[i].output);
    }
    checked_size(padded);
    const Shape strides = dense_strides(padded);
    Shape window_steps;
    Shape tap_steps{strides[1]};
    int64_t origin = 0;
    for (int i = 0; i < axes; ++i) {
      window_steps.push_back(spatial[i].stride * strides[i + 2]);
      tap_steps.push_back(spatial[i].dilation * strides[i + 2]);
      origin += spatial[i].before * strides[i + 2];
    }
    image = pad_image(ctx, x, padded, origin);
    windows = grid_offsets(ctx, result.slice(2, result.size()), window_steps);
    taps = grid_offsets(ctx, weights.slice(1, weights.size()), tap_steps);
    group_size = weights[1] * strides[1];
    last_stride = window_steps.back();
  }

  Shape result;
  int64_t groups;
  // Of one group.
  int64_t filters;
  int64_t group_size = 0;
  int64_t last_stride = 1;
  View<int16_t> image;
  View<int64_t> windows;
  View<int64_t> taps;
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
  if (x.rank() < 3 || weights.rank() != x.rank() || options.groups < 1 ||
      x.dim(1) != weights.dim(1) * options.groups || weights.dim(0) % options.groups != 0) {
    fail("cannot convolve ", x.shape(), " with ", weights.shape(), " in ", options.groups,
         " groups");
  }
  const Windows plan(ctx, x, weights.shape(), options);
  Tensor<int32_t> y = ctx.allocate<int32_t>(plan.result);
  if (y.size() == 0) return y;
  (plan.filters < 4 ? convolve_rows : convolve_windows)(ctx, plan, weights, y.data());
  return y;
}

}  // namespace onnxconv::detail
