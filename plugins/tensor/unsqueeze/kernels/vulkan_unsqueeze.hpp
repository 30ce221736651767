// Inserts axes of size 1, without a copy.
#pragma once

#include "onnxconv/kernels/unsqueeze.hpp"
#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> unsqueeze(Context& ctx, View<T> input, const Ints& axes) {
  return input.reshaped(onnxconv::unsqueeze(ctx.host(), moves::outline(input), axes).shape());
}

}  // namespace onnxconv::vulkan
