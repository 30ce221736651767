// Comparisons, and functions of truth values and of bits, on tensors that broadcast.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "onnxconv/runtime/broadcast.hpp"

namespace onnxconv {

inline constexpr Pointwise equal{[](const auto& a, const auto& b) { return a == b; }};
inline constexpr Pointwise less{[](auto a, auto b) { return a < b; }};
inline constexpr Pointwise less_or_equal{[](auto a, auto b) { return a <= b; }};
inline constexpr Pointwise greater{[](auto a, auto b) { return a > b; }};
inline constexpr Pointwise greater_or_equal{[](auto a, auto b) { return a >= b; }};

namespace detail {

// A test of floats. Its second form takes the bits of a 16-bit float and of that type's infinity.
template <class OfNumber, class OfBits>
struct Classification {
  OfNumber of_number;
  OfBits of_bits;

  template <class X, class... Flags>
  Tensor<bool> operator()(Context& ctx, X&& x, Flags... flags) const {
    using T = ElementOf<X>;
    if constexpr (is_16_bit_float<T>) {
      const auto test = [](uint16_t bits, Flags... given) {
        return OfBits{}(bits, static_cast<uint16_t>(T::largest().bits + 1), given...);
      };
      const View<T> halves = as_view(std::forward<X>(x));
      const View<uint16_t> bits(reinterpret_cast<const uint16_t*>(halves.data()), halves.shape());
      return Pointwise{test}(ctx, bits, flags...);
    } else {
      return Pointwise{of_number}(ctx, std::forward<X>(x), flags...);
    }
  }
};
template <class OfNumber, class OfBits>
Classification(OfNumber, OfBits) -> Classification<OfNumber, OfBits>;

}  // namespace detail

inline constexpr detail::Classification is_nan{
    [](auto x) -> bool { return std::isnan(x); },
    [](uint16_t bits, uint16_t infinity) { return (bits & 0x7fff) > infinity; }};

/// Whether an element is an infinity of a sign that is asked for.
inline constexpr detail::Classification is_inf{
    []<class T>(T x, bool negative = true, bool positive = true) -> bool {
      constexpr T infinity = std::numeric_limits<T>::infinity();
      return (negative & (x == -infinity)) | (positive & (x == infinity));
    },
    [](uint16_t bits, uint16_t infinity, bool negative = true, bool positive = true) -> bool {
      return (negative & (bits == (infinity | 0x8000))) | (positive & (bits == infinity));
    }};

// Short-circuiting would keep these from being vectorised.
inline constexpr Pointwise logical_and{[](bool a, bool b) -> bool { return a & b; }};
inline constexpr Pointwise logical_or{[](bool a, bool b) -> bool { return a | b; }};
inline constexpr Pointwise logical_xor{[](bool a, bool b) { return a != b; }};
inline constexpr Pointwise logical_not{[](bool x) { return !x; }};

inline constexpr Pointwise where{
    []<class T>(bool condition, T yes, auto no) { return detail::pick<T>(condition, yes, no); }};

inline constexpr Pointwise bitwise_and{[](auto a, auto b) { return a & b; }};
inline constexpr Pointwise bitwise_or{[](auto a, auto b) { return a | b; }};
inline constexpr Pointwise bitwise_xor{[](auto a, auto b) { return a ^ b; }};
inline constexpr Pointwise bitwise_not{[](auto x) { return ~x; }};

/// A shift by a negative count, or by the width of the type or more, leaves only copies of the sign
/// on the way right, and zeros on the way left.
inline constexpr Pointwise shift_left{[]<class T>(T x, T count) {
  const bool fits = detail::wrapping(count) < 8 * sizeof(T);
  return fits ? static_cast<T>(detail::wrapping(x) << count) : T{0};
}};
inline constexpr Pointwise shift_right{[]<class T>(T x, T count) {
  if (detail::wrapping(count) < 8 * sizeof(T)) return static_cast<T>(x >> count);
  return static_cast<T>(std::is_signed_v<T> ? x >> (8 * sizeof(T) - 1) : 0);
}};

}  // namespace onnxconv
