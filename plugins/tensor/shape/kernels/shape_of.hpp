// A tensor's shape and size as tensors, for when not even its rank is known beforehand.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// The axes wanted. Both ends may count from the end, and are clamped.
struct AxisRange {
  int64_t start = 0;
  int64_t end = INT64_MAX;

  /// The same with both ends in [0, rank], and in order.
  AxisRange within(int64_t rank) const {
    const auto clamp = [rank](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    return {clamp(start), max_dim(clamp(start), clamp(end))};
  }
};

template <class T>
Tensor<int64_t> shape_of(Context& ctx, View<T> input, AxisRange axes = {}) {
  const auto [start, end] = axes.within(input.rank());
  return ctx.writable(View<int64_t>(input.shape().begin() + start, {end - start}));
}

template <class T>
Tensor<int64_t> size_of(Context& ctx, View<T> input) {
  return scalar(ctx, input.size());
}

}  // namespace onnxconv
