// Resizes a tensor of any type by copying the nearest elements.
#pragma once

#include <array>

#include "onnxconv/kernels/resize_nearest.hpp"
#include "onnxconv/kernels/vulkan_remap.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> resize_nearest(Context& ctx, View<T> x, const ResizeOptions& options) {
  const resizing::Axes axes(x.shape(), options);
  if (axes.shape.product() == 0) return ctx.allocate<T>(axes.shape);
  // The host's kernel picks the entries of each axis as if it were a vector, so ties fall alike.
  std::array<onnxconv::View<int64_t>, max_rank> sources;
  resizing::Axes line = axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    line.shape = {axes.shape[axis]};
    line.each[0] = axes.each[axis];
    sources[axis] = resizing::NearestRows(ctx.host(), {x.dim(axis)}, line, options).block_sources();
  }
  const auto source = [&](int axis, int64_t entry) { return sources[axis][entry]; };
  return remap(ctx, x, axes.shape, source, reals::narrow<T>(options.outside));
}

}  // namespace onnxconv::vulkan
