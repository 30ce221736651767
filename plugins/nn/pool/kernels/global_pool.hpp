// Pooling of [batch, channels, ...] with one window over all the spatial axes.
#pragma once

#include <cmath>

#include "onnxconv/kernels/reduce.hpp"

namespace onnxconv {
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

template <class T>
View<T> global_average_pool(Context& ctx, View<T> x) {
  return reduce_mean(ctx, x, pooling::spatial_axes(x.shape()));
}

template <class T>
View<T> global_max_pool(Context& ctx, View<T> x) {
  return reduce_max(ctx, x, pooling::spatial_axes(x.shape()));
}

template <class T>
View<T> global_lp_pool(Context& ctx, View<T> x, reals::For<T> p) {
  using Real = reals::For<T>;
  const ReduceOptions axes = pooling::spatial_axes(x.shape());
  if (p == 2) return reduce_l2(ctx, x, axes);
  const auto power = [p](Real a) { return std::pow(std::abs(a), p); };
  const auto root = [p](Real a) { return std::pow(a, 1 / p); };
  View<Real> sums = reduce_sum(ctx, reals::map(ctx, reals::from(ctx, std::move(x)), power), axes);
  return reals::to<T>(ctx, reals::map(ctx, std::move(sums), root));
}

}  // namespace onnxconv
