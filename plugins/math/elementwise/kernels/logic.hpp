// Comparisons, and functions of truth values and of bits, on tensors that broadcast.
#pragma once

#include <cmath>
#include <limits>

#include "onnxconv/runtime/broadcast.hpp"

namespace onnxconv {

inline constexpr Pointwise equal{[](const auto& a, const auto& b) { return a == b; }};
inline constexpr Pointwise less{[](auto a, auto b) { return a < b; }};
inline constexpr Pointwise less_or_equal{[](auto a, auto b) { return a <= b; }};
inline constexpr Pointwise greater{[](auto a, auto b) { return a > b; }};
inline constexpr Pointwise greater_or_equal{[](auto a, auto b) { return a >= b; }};

inline constexpr Pointwise is_nan{[](auto x) -> bool { return std::isnan(x); }};

/// Whether an element is an infinity of a sign that is asked for.
inline constexpr Pointwise is_inf{
    []<class T>(T x, bool negative = true, bool positive = true) -> bool {
      constexpr T infinity = std::numeric_limits<T>::infinity();
      return (negative & (x == -infinity)) | (positive & (x == infinity));
    }};

// Short-circuiting would keep these from being vectorised.
inline constexpr Pointwise logical_and{[](bool a, bool b) -> bool { return a & b; }};
inline constexpr Pointwise logical_or{[](bool a, bool b) -> bool { return a | b; }};
inline constexpr Pointwise logical_xor{[](bool a, bool b) { return a != b; }};
inline constexpr Pointwise logical_not{[](bool x) { return !x; }};

inline constexpr Pointwise where{
    [](bool condition, auto yes, auto no) { return condition ? yes : no; }};

inline constexpr Pointwise bitwise_and{[](auto a, auto b) { return a & b; }};
inline constexpr Pointwise bitwise_or{[](auto a, auto b) { return a | b; }};
inline constexpr Pointwise bitwise_xor{[](auto a, auto b) { return a ^ b; }};
inline constexpr Pointwise bitwise_not{[](auto x) { return ~x; }};

/// A shift by the width of the type or more gives zero.
inline constexpr Pointwise shift_left{[]<class T>(T x, T count) {
  return count < std::numeric_limits<T>::digits ? static_cast<T>(x << count) : T{0};
}};
inline constexpr Pointwise shift_right{[]<class T>(T x, T count) {
  return count < std::numeric_limits<T>::digits ? static_cast<T>(x >> count) : T{0};
}};

}  // namespace onnxconv
