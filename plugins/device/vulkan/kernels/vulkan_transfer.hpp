// The steps that copy a tensor between the host and the device.
#pragma once

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

template <class T>
Tensor<T> upload(Context& ctx, const onnxconv::View<T>& input) {
  return ctx.upload_later(input);
}

/// It waits for all the steps before it.
template <class T>
onnxconv::Tensor<T> download(Context& ctx, const View<T>& input) {
  return ctx.download(input);
}

}  // namespace onnxconv::vulkan
