// Pooling of [batch, channels, ...] with one window over all the spatial axes.
#pragma once

#include "onnxconv/kernels/vulkan_reduce.hpp"

namespace onnxconv::vulkan {
namespace pooling {

inline ReduceOptions spatial_axes(const Shape& shape) {
  if (shape.size() < 2) fail("cannot pool ", shape, ", which has no axis of channels");
  ReduceOptions options{.noop_with_empty_axes = true};
  for (int axis = 2; axis < shape.size(); ++axis) {
    options.axes.push_back(axis);
  }
  return options;
}

}  // namespace pooling

inline View<float> global_average_pool(Context& ctx, View<float> x) {
  return reduce_mean(ctx, x, pooling::spatial_axes(x.shape()));
}

inline View<float> global_max_pool(Context& ctx, View<float> x) {
  return reduce_max(ctx, x, pooling::spatial_axes(x.shape()));
}

/// `p` must be 1 or 2.
inline View<float> global_lp_pool(Context& ctx, View<float> x, float p) {
  const ReduceOptions axes = pooling::spatial_axes(x.shape());
  return p == 1 ? reduce_l1(ctx, x, axes) : reduce_l2(ctx, x, axes);
}

}  // namespace onnxconv::vulkan
