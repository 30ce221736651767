// Converts between tensors of numbers and of strings.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "onnxconv/kernels/number_text.hpp"

namespace onnxconv {

template <class To>
Tensor<To> parse_numbers(Context& ctx, View<std::string> input, CastOptions options = {}) {
  Tensor<To> result = ctx.allocate<To>(input.shape());
  std::transform(input.begin(), input.end(), result.begin(),
                 [&](std::string_view text) { return detail::parse_number<To>(text, options); });
  return result;
}

template <class From>
Tensor<std::string> format_numbers(Context& ctx, View<From> input) {
  Tensor<std::string> result = ctx.allocate<std::string>(input.shape());
  std::transform(input.begin(), input.end(), result.begin(), detail::format_number<Compute<From>>);
  return result;
}

}  // namespace onnxconv
