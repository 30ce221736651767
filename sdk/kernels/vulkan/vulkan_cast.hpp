// Converts tensors between bool, the integers, and the floats of 16 and 32 bits, as the CPU does.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {
namespace casting {

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_cast.comp.inc"
});

/// The shader's number for a kind of type.
template <class T>
constexpr int kind_of() {
  static_assert(std::is_integral_v<T> || std::is_same_v<T, float> || is_16_bit_float<T>);
  if (std::is_same_v<T, bool>) return 0;
  if (std::is_integral_v<T>) return std::is_signed_v<T> ? 2 : 1;
  return std::is_same_v<T, BFloat16> ? 4 : 3;
}

}  // namespace casting

template <class To, class From>
[[gnu::noinline]] Tensor<To> cast(Context& ctx, View<From> input) {
  Tensor<To> result = ctx.allocate<To>(input.shape());
  ctx.dispatch({.shader = casting::shader,
                .constants = {casting::kind_of<From>(), input.width(), casting::kind_of<To>(),
                              result.width()},
                .groups = ctx.groups_for(input.size()),
                .writes = {result},
                .reads = {input}},
               Int(input.size()));
  return result;
}

/// The same, but it copies only if the type differs. Absent stays absent.
template <class To, class From>
View<To> convert(Context& ctx, View<From> input) {
  if constexpr (std::is_same_v<To, From>) {
    return input;
  } else {
    if (!input.present()) return {};
    return cast<To>(ctx, std::move(input));
  }
}

}  // namespace onnxconv::vulkan
