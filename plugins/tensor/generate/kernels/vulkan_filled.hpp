// A tensor that holds one value throughout.
#pragma once

#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {

// onnxconv-names: filled_on_device() -> blank
/// No operand could tell it from the host's `filled`, so its name does.
template <class T>
Tensor<T> filled_on_device(Context& ctx, const Shape& shape, T value) {
  return copy_strided(ctx, ctx.upload_later(onnxconv::View<T>(&value, {})), shape,
                      Shape::filled(shape.size(), 0));
}

}  // namespace onnxconv::vulkan
