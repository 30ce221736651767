// Makes room at the end of an axis, as a cache of keys or values needs for each new token.
#pragma once

#include "onnxconv/kernels/lengthen.hpp"
#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {

/// x with `added` more entries along an axis, which are not yet set. A tensor of one row that is
/// moved in keeps its memory while that has room. Several rows could not all shift at once.
template <class T>
Tensor<T> lengthen(Context& ctx, View<T> x, int axis, int64_t added) {
  Shape shape = x.shape();
  shape[axis] += added;
  Tensor<T> result = shape.product(0, axis) == 1 ? ctx.grow(x, shape) : ctx.allocate<T>(shape);
  const BufferRange from = x.range();
  const BufferRange to = result.range();
  if (from.buffer != to.buffer || from.offset != to.offset) place_part(ctx, x, result, axis, 0);
  return result;
}

/// Concat of two tensors.
template <class T>
Tensor<T> append(Context& ctx, View<T> past, View<T> fresh, AppendOptions options) {
  const int axis = normalize_axis(options.axis, past.rank());
  const int64_t start = past.dim(axis);
  const int64_t added = joined_shape(past.shape(), fresh.shape(), axis)[axis] - start;
  Tensor<T> result = lengthen(ctx, std::move(past), axis, added);
  place_part(ctx, fresh, result, axis, start);
  return result;
}

}  // namespace onnxconv::vulkan
