// The functions of ports.hpp, for tensors on a device.
#pragma once

#include "onnxconv/runtime/ports.hpp"
#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

template <class T>
void zeros_if_absent(Context& ctx, View<T>& member, const Shape& shape) {
  if (!member.present()) member = ctx.zeros<T>(shape);
}

template <class T>
[[gnu::noinline]] void keep_member(Context& ctx, View<T>& member) {
  member = ctx.writable(std::move(member));
}

template <class T>
[[gnu::noinline]] void hand_over(Context& ctx, View<T>& result, Tensor<T>& output) {
  output = ctx.writable(std::move(result));
}

}  // namespace onnxconv::vulkan
