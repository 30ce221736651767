// Repeats a tensor along its axes.
#pragma once

#include "onnxconv/kernels/vulkan_remap.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> tile(Context& ctx, View<T> input, const Shape& repeats) {
  if (repeats.size() != input.rank()) fail("cannot tile ", input.shape(), " by ", repeats);
  Shape shape = input.shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (repeats[axis] < 0 || __builtin_mul_overflow(shape[axis], repeats[axis], &shape[axis])) {
      fail("cannot repeat ", input.shape(), " ", repeats[axis], " times");
    }
  }
  return remap(ctx, input, shape, [&](int axis, int64_t entry) { return entry % input.dim(axis); });
}

}  // namespace onnxconv::vulkan
