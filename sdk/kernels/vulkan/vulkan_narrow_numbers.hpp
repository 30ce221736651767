// Weights, scales and zero points that a shader widens with vulkan_narrow_numbers.glsl.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::vulkan {

/// The shader's constant for a type of numbers.
template <class T>
constexpr int64_t number_kind() {
  static_assert(std::is_same_v<T, float> || is_16_bit_float<T> || std::is_same_v<T, uint8_t>);
  return std::is_same_v<T, float>      ? 1
         : std::is_same_v<T, Float16>  ? 2
         : std::is_same_v<T, BFloat16> ? 3
                                       : 4;
}

}  // namespace onnxconv::vulkan
