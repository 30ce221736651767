// Broadcasts a tensor against a shape.
#pragma once

#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {

/// Either side may have the larger rank, and a 1 in `target` keeps the input's dim.
template <class T>
View<T> expand(Context& ctx, View<T> input, const Shape& target) {
  const Shape shape = broadcast_shapes(input.shape(), target);
  if (checked_size(shape) == input.size()) return input.reshaped(shape);
  return copy_strided(ctx, input, shape, broadcast_strides(input.shape(), shape));
}

}  // namespace onnxconv::vulkan
