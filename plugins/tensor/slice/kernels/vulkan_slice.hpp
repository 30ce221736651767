// Evenly spaced entries of some axes. The result is a view if its elements lie together, and start
// where a shader can bind them.
#pragma once

#include <array>
#include <span>

#include "onnxconv/kernels/slice.hpp"
#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> slice_all(Context& ctx, const View<T>& input, std::span<const Cut> cuts) {
  const onnxconv::detail::Sliced part(input.shape(), cuts);
  if (part.shape.product() == 0) return ctx.allocate<T>(part.shape);
  if (part.is_dense() && input.can_split_at(part.offset))
    return input.part(part.offset, part.shape);
  return copy_strided(ctx, input, part.shape, part.strides, part.offset);
}

template <class T>
View<T> slice(Context& ctx, View<T> input, Cut cut) {
  return slice_all(ctx, input, {&cut, 1});
}

template <class T, size_t Count>
View<T> slice(Context& ctx, View<T> input, const Cut (&cuts)[Count]) {  // NOLINT(*-c-arrays)
  return slice_all(ctx, input, cuts);
}

template <class T>
View<T> slice(Context& ctx, View<T> input, const Shape& starts, const Shape& ends,
              const Shape& axes, const Shape& steps) {
  const int count = starts.size();
  if (ends.size() != count || (!axes.empty() && axes.size() != count) ||
      (!steps.empty() && steps.size() != count)) {
    fail("the starts, ends, axes and steps of a slice must be equally many");
  }
  std::array<Cut, max_rank> cuts;
  for (int i = 0; i < count; ++i) {
    cuts[i] = {axes.get(i, i), starts[i], ends[i], steps.get(i, 1)};
  }
  return slice_all(ctx, input, std::span(cuts).first(count));
}

}  // namespace onnxconv::vulkan
