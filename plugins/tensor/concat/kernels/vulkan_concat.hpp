// Joins tensors along an axis. A scalar counts as a vector of one element.
#pragma once

#include <initializer_list>

#include "onnxconv/kernels/concat.hpp"
#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {

template <class T>
Tensor<T> concat(Context& ctx, std::initializer_list<View<T>> parts, ConcatOptions options) {
  const auto shape_of = [](const View<T>& part) {
    return part.rank() == 0 ? Shape{1} : part.shape();
  };
  Shape shape = shape_of(*parts.begin());
  const int axis = normalize_axis(options.axis, shape.size());
  shape[axis] = 0;
  for (const View<T>& part : parts) {
    const Shape found = shape_of(part);
    Shape expected = shape;
    if (found.size() == shape.size()) expected[axis] = found[axis];
    if (found != expected) fail("cannot concat ", parts.begin()->shape(), " with ", found);
    shape[axis] += found[axis];
  }
  Tensor<T> result = ctx.allocate<T>(shape);
  int64_t start = 0;
  for (const View<T>& part : parts) {
    place_part(ctx, part, result, axis, start);
    start += shape_of(part)[axis];
  }
  return result;
}

}  // namespace onnxconv::vulkan
