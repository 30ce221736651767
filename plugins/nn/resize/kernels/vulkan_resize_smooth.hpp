// Resizes a tensor by linear or cubic interpolation, in one pass for each axis that changes. The
// host works out the weights, in double.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "onnxconv/kernels/resize_axes.hpp"
#include "onnxconv/kernels/vulkan_remap.hpp"

namespace onnxconv::vulkan {
namespace smoothing {

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_resize_smooth.comp.inc"
});

enum class Filter : uint8_t { linear, cubic };

inline double filter_weight(Filter filter, double a, double distance) {
  const double x = std::abs(distance);
  if (filter == Filter::linear) return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

// For each position in the result: the weights of `taps` neighbours, and the first of those.
struct Weights {
  Weights(onnxconv::Context& host, const resizing::Axis& axis, Filter filter,
          const ResizeOptions& options)
      : narrowing(options.antialias ? std::min(axis.scale, 1.0) : 1),
        reach(static_cast<int64_t>(std::ceil((filter == Filter::linear ? 1 : 2) / narrowing))),
        taps(min_dim(2 * reach, axis.input)),
        firsts(host.filled<int32_t>({axis.output}, 0)),
        // As on the host, a pair of neighbours has no fillers.
        weights(host.filled({axis.output, taps}, taps == 2 ? 0.0F : -0.0F)) {
    for (int64_t i = 0; i < axis.output; ++i) {
      if (!axis.is_outside(i, options.grid)) set(i, axis, filter, options);
    }
  }

  double narrowing;
  int64_t reach;
  int64_t taps;
  onnxconv::Tensor<int32_t> firsts;
  onnxconv::Tensor<float> weights;

 private:
  void set(int64_t i, const resizing::Axis& axis, Filter filter,
           const ResizeOptions& options) const {
    const auto center = axis.source<double>(i, options.grid);
    const int64_t begin = static_cast<int64_t>(std::floor(center)) - reach + 1;
    firsts[i] = static_cast<int32_t>(std::clamp<int64_t>(begin, 0, axis.input - taps));
    float* row = weights.data() + i * taps;
    double total = 0;
    for (int64_t tap = begin; tap < begin + 2 * reach; ++tap) {
      const int64_t inside = std::clamp<int64_t>(tap, 0, axis.input - 1);
      if (options.exclude_outside && inside != tap) continue;
      const double distance = (static_cast<double>(tap) - center) * narrowing;
      const double weight = filter_weight(filter, options.cubic_a, distance);
      if (options.antialias && weight == 0) continue;
      row[inside - firsts[i]] += static_cast<float>(weight);
      total += weight;
    }
    for (int64_t k = 0; total != 0 && k < taps; ++k) {
      row[k] = static_cast<float>(row[k] / total);
    }
  }
};

inline Tensor<float> resize_axis(Context& ctx, const View<float>& x, int axis,
                                 const Weights& table) {
  Shape shape = x.shape();
  shape[axis] = table.firsts.size();
  Tensor<float> y = ctx.allocate<float>(shape);
  const View<int32_t> firsts = ctx.upload_later(table.firsts);
  const View<float> weights = ctx.upload_later(table.weights);
  struct Parameters {
    Int count, size, results, inner, taps;
  };
  ctx.dispatch({.shader = shader,
                .groups = ctx.groups_for(y.size()),
                .writes = {y},
                .reads = {x, firsts, weights}},
               Parameters{y.size(), x.dim(axis), shape[axis], shape.product(axis + 1), table.taps});
  return y;
}

inline View<float> interpolate(Context& ctx, View<float> x, Filter filter,
                               const ResizeOptions& options) {
  const resizing::Axes axes(x.shape(), options);
  if (axes.shape.product() == 0) return ctx.allocate<float>(axes.shape);
  // The axes that shrink come first, and leave less for the others.
  for (const bool shrinks : {true, false}) {
    for (int i = x.rank() - 1; i >= 0; --i) {
      const resizing::Axis& axis = axes.each[i];
      if (!axis.changes() || (axis.scale < 1) != shrinks) continue;
      x = resize_axis(ctx, x, i, Weights(ctx.host(), axis, filter, options));
    }
  }
  if (options.grid != ResizeGrid::tf_crop_and_resize) return x;
  const auto unless_outside = [&](int i, int64_t entry) {
    return axes.each[i].is_outside(entry, options.grid) ? -1 : entry;
  };
  return remap(ctx, x, axes.shape, unless_outside, options.outside);
}

}  // namespace smoothing

inline View<float> resize_linear(Context& ctx, View<float> x, const ResizeOptions& options) {
  return smoothing::interpolate(ctx, std::move(x), smoothing::Filter::linear, options);
}

inline View<float> resize_cubic(Context& ctx, View<float> x, const ResizeOptions& options) {
  return smoothing::interpolate(ctx, std::move(x), smoothing::Filter::cubic, options);
}

}  // namespace onnxconv::vulkan
