// Keeps the entries that a condition marks.
#pragma once

#include <algorithm>

#include "onnxconv/kernels/gather.hpp"

namespace onnxconv {

/// Entries past the end of `condition` are dropped.
template <class T>
Tensor<T> compress(Context& ctx, View<T> input, View<bool> condition, GatherOptions options) {
  const int64_t count = std::count(condition.begin(), condition.end(), true);
  const Tensor<int64_t> kept = ctx.allocate<int64_t>({count});
  for (int64_t i = 0, found = 0; found < count; ++i) {
    kept[found] = i;
    found += static_cast<int64_t>(condition[i]);
  }
  return gather(ctx, input, kept, options);
}

/// Without an axis, the input counts as a vector.
template <class T>
Tensor<T> compress(Context& ctx, View<T> input, View<bool> condition) {
  return compress(ctx, input.reshaped({input.size()}), condition, {.axis = 0});
}

}  // namespace onnxconv
