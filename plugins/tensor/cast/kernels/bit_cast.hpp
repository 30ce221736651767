// Reads the bits of a tensor as another type.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// The same bits as another type of the same width. As a bool, any byte but zero is true.
template <class To, class From>
Tensor<To> bit_cast(Context& ctx, View<From> input) {
  Tensor<To> result = ctx.allocate<To>(input.shape());
  using Bits = std::conditional_t<std::is_same_v<To, bool>, uint8_t, To>;
  std::transform(input.begin(), input.end(), result.begin(),
                 [](From x) { return static_cast<To>(std::bit_cast<Bits>(x)); });
  return result;
}

}  // namespace onnxconv
