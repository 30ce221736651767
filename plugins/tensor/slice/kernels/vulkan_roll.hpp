// Rotates the entries of some axes.
#pragma once

#include "onnxconv/kernels/vulkan_remap.hpp"

namespace onnxconv::vulkan {

/// On each axis, the entries from its start on come first, and then those before it. A start may
/// count from the end, and is clamped like that of a slice.
template <class T>
View<T> roll(Context& ctx, View<T> input, const Shape& starts) {
  if (starts.size() != input.rank()) fail("cannot roll ", input.shape(), " by ", starts);
  return remap(ctx, input, input.shape(), [&](int axis, int64_t entry) {
    const int64_t size = input.dim(axis);
    const int64_t start = starts[axis] < 0 ? starts[axis] + size : starts[axis];
    return start < 0 || start >= size ? entry : (start + entry) % size;
  });
}

}  // namespace onnxconv::vulkan
