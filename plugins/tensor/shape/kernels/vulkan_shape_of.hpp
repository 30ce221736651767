// The shape and the size of a device's tensor, as tensors of the host, which knows them already.
#pragma once

#include "onnxconv/kernels/shape_of.hpp"
#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {

template <class T>
onnxconv::Tensor<int64_t> shape_of(Context& ctx, View<T> input, AxisRange axes = {}) {
  return onnxconv::shape_of(ctx.host(), moves::outline(input), axes);
}

template <class T>
onnxconv::Tensor<int64_t> size_of(Context& ctx, View<T> input) {
  return onnxconv::size_of(ctx.host(), moves::outline(input));
}

}  // namespace onnxconv::vulkan
