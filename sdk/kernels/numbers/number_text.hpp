// Converts between numbers and their decimal text, whatever the locale.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "onnxconv/kernels/cast.hpp"

namespace onnxconv::detail {

template <class Number>
bool parse_whole_text(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

template <class To>
To parse_number(std::string_view text, CastOptions options) {
  std::string_view digits = text.substr(0, text.find_last_not_of(' ') + 1);
  digits.remove_prefix(std::min(digits.find_first_not_of(" +"), digits.size()));
  if constexpr (!is_float<To>) {
    // A double would round an integer above 2^53.
    if (int64_t whole = 0; parse_whole_text(digits, whole)) return cast_number<To>(whole);
    if (uint64_t whole = 0; parse_whole_text(digits, whole)) return cast_number<To>(whole);
  }
  double number = 0;
  if (!parse_whole_text(digits, number)) fail("cannot cast the string \"", text, "\" to a number");
  return cast_number<To>(number, options);
}

// Floats get eight significant digits, as in the standard's example and in ONNX Runtime.
template <class Number>
std::string format_number(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
    std::array<char, 32> text{};
    char* first = text.data();
    return {first,
            std::to_chars(first, first + text.size(), number, std::chars_format::general, 8).ptr};
  } else {
    return std::to_string(number);
  }
}

}  // namespace onnxconv::detail
