// Picks entries along an axis. An index may count from the end.
#pragma once

#include "onnxconv/kernels/gather.hpp"
#include "onnxconv/kernels/vulkan_picks.hpp"
#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {
namespace moves {

inline Shape replace_axis(const Shape& shape, int axis, const Shape& dims) {
  Shape result = shape.slice(0, axis);
  result.append(dims.begin(), dims.end());
  result.append(shape.begin() + axis + 1, shape.end());
  return result;
}

}  // namespace moves

/// The shape of `indices` takes the place of the axis.
template <class T, class Index>
Tensor<T> gather(Context& ctx, View<T> data, View<Index> indices, GatherOptions options = {}) {
  const int axis = normalize_axis(options.axis, data.rank());
  Tensor<T> result = ctx.allocate<T>(moves::replace_axis(data.shape(), axis, indices.shape()));
  if (result.size() == 0) check_indices(ctx, indices, data.dim(axis));
  copy_picked(ctx, data, axis, indices, result);
  return result;
}

/// One index drops the axis. The result is a view if a shader can bind it where it lies.
template <class T>
View<T> gather(Context& ctx, View<T> data, int64_t index, GatherOptions options = {}) {
  const int axis = normalize_axis(options.axis, data.rank());
  const Shape shape = moves::replace_axis(data.shape(), axis, {});
  const Shape strides = dense_strides(data.shape());
  const int64_t offset = normalize_index(index, data.dim(axis)) * strides[axis];
  if (shape.product(0, axis) == 1 && data.can_split_at(offset)) return data.part(offset, shape);
  return copy_strided(ctx, data, shape, moves::replace_axis(strides, axis, {}), offset);
}

}  // namespace onnxconv::vulkan
