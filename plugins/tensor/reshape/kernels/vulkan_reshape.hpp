// The same elements under another shape. None of these copies, or runs a shader.
#pragma once

#include "onnxconv/kernels/reshape.hpp"
#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> reshape(Context&, View<T> input, const Shape& shape) {
  return input.reshaped(shape);
}

template <class T>
View<T> reshape_by_pattern(Context& ctx, View<T> input, const Shape& pattern,
                           ReshapeOptions options = {}) {
  return input.reshaped(
      onnxconv::reshape_by_pattern(ctx.host(), moves::outline(input), pattern, options).shape());
}

template <class T>
View<T> flatten(Context& ctx, View<T> input, int64_t axis) {
  return input.reshaped(onnxconv::flatten(ctx.host(), moves::outline(input), axis).shape());
}

template <class T>
View<T> squeeze(Context& ctx, View<T> input, const Ints& axes) {
  return input.reshaped(onnxconv::squeeze(ctx.host(), moves::outline(input), axes).shape());
}

}  // namespace onnxconv::vulkan
