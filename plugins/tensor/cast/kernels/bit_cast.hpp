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
  if constexpr (std::is_same_v<To, bool>) {
    std::transform(input.begin(), input.end(), result.begin(),
                   [](From x) { return std::bit_cast<uint8_t>(x) != 0; });
  } else {
    static_assert(sizeof(To) == sizeof(From));
    std::copy_n(reinterpret_cast<const std::byte*>(input.data()), input.size() * sizeof(From),
                reinterpret_cast<std::byte*>(result.data()));
  }
  return result;
}

}  // namespace onnxconv
