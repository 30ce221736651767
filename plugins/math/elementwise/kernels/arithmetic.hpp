// Arithmetic on tensors that broadcast against each other. Integers wrap around on overflow.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "onnxconv/runtime/broadcast.hpp"

namespace onnxconv {
namespace detail {

// `condition ? yes : no` for numbers and for vectors, whose `select` is found through their type.
template <class Condition, class T>
T choose(Condition condition, T yes, T no) {
  if constexpr (std::is_integral_v<T>) {
    return condition ? yes : no;
  } else if constexpr (std::is_floating_point_v<T>) {
    return pick(condition, yes, no);
  } else {
    return select(condition, yes, no);
  }
}

// Dividing the lowest integer by -1 overflows, and traps even if only the remainder is wanted.
template <class T>
bool is_minus_one(T x) {
  return std::is_signed_v<T> && x == static_cast<T>(-1);
}

template <class T>
T truncated_quotient(T a, T b) {
  // No processor divides vectors of integers, and those of 64 bits all divide vectors of doubles.
  if constexpr (sizeof(T) <= 4 && sizeof(void*) == 8) {
    using Limits = std::numeric_limits<T>;
    const double quotient = static_cast<double>(a) / static_cast<double>(b);
    return static_cast<T>(pick<double>(quotient >= Limits::max() + 1.0, Limits::min(), quotient));
  } else {
    return static_cast<T>(is_minus_one(b) ? -wrapping(a) : wrapping(a / b));
  }
}

template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return is_minus_one(b) ? T{0} : static_cast<T>(a % b);
  } else {
    return std::fmod(a, b);
  }
}

// A function of a dividend and a divisor, which fails if that is an integer zero.
template <class Function>
struct Division {
  Function function;

  template <class A, class B>
  auto operator()(Context& ctx, A&& a, B&& b) const {
    if constexpr (std::is_integral_v<ElementOf<B>>) {
      const auto divisors = as_view(b);
      int zeros = 0;
      for (const auto divisor : divisors) {
        zeros |= divisor == 0 ? 1 : 0;
      }
      if (zeros != 0 && as_view(a).size() > 0) fail("integer division by zero");
    }
    return Pointwise{function}(ctx, std::forward<A>(a), std::forward<B>(b));
  }
};
template <class Function>
Division(Function) -> Division<Function>;

}  // namespace detail

// onnxconv-names: add() -> sum
inline constexpr Pointwise add{
    [](auto a, auto b) { return detail::wrapping(a) + detail::wrapping(b); }};
// onnxconv-names: subtract() -> difference
inline constexpr Pointwise subtract{
    [](auto a, auto b) { return detail::wrapping(a) - detail::wrapping(b); }};
// onnxconv-names: multiply() -> product
inline constexpr Pointwise multiply{
    [](auto a, auto b) { return detail::wrapping(a) * detail::wrapping(b); }};
inline constexpr Pointwise negate{[](auto x) { return -detail::wrapping(x); }};
inline constexpr Pointwise square{[](auto x) { return multiply(x, x); }};
inline constexpr Pointwise cube{[](auto x) { return square(x) * detail::wrapping(x); }};
inline constexpr Pointwise reciprocal{[](auto x) { return 1.0F / x; }};
inline constexpr Pointwise divided_sum{[](auto a, auto b, auto count) { return (a + b) / count; }};

/// Integers round towards zero.
inline constexpr detail::Division divide{[]<class T>(T a, auto b) {
  if constexpr (std::is_integral_v<T>) {
    return detail::truncated_quotient<T>(a, b);
  } else {
    return a / b;
  }
}};

/// The remainder with the sign of the dividend, as in C.
inline constexpr detail::Division truncated_mod{
    [](auto a, auto b) { return detail::truncated_remainder(a, b); }};

/// The remainder with the sign of the divisor, as in Python.
inline constexpr detail::Division floor_mod{[]<class T>(T a, T b) {
  const T rest = detail::truncated_remainder(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (rest == 0) return std::copysign(rest, b);
  }
  return rest != 0 && (rest < 0) != (b < 0) ? static_cast<T>(rest + b) : rest;
}};

/// A NaN in either operand comes through.
inline constexpr Pointwise minimum{[]<class T>(T a, auto b) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return detail::choose(b == b, detail::choose(b < a, T(b), a), T(b));
}};
inline constexpr Pointwise maximum{[]<class T>(T a, auto b) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return detail::choose(b == b, detail::choose(a < b, T(b), a), T(b));
}};

/// If the bounds cross, every element becomes `high`.
inline constexpr Pointwise clip{[]<class T>(T x, auto low, auto high) {
  const T raised = detail::choose(x < low, T(low), x);
  return detail::choose(high < raised, T(high), raised);
}};

inline constexpr Pointwise relu{[]<class T>(T x) { return detail::choose(x < T(0), T(0), x); }};

/// Also PRelu, whose slope is a tensor.
inline constexpr Pointwise leaky_relu{[]<class T>(T x, auto slope) {
  return detail::choose(x < T(0), static_cast<T>(multiply(x, slope)), x);
}};

inline constexpr Pointwise sign{[]<class T>(T x) {
  return detail::choose(T(0) < x, T(1), detail::choose(x < T(0), static_cast<T>(-1), x));
}};

inline constexpr Pointwise absolute{[]<class T>(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? static_cast<T>(negate(x)) : x;
  } else {
    using std::abs;
    return abs(x);
  }
}};

/// Before opset 7, a second operand lined up with the first from `axis` on, and not at the end.
template <class T>
View<T> align_at_axis(const View<T>& operand, int64_t axis, int rank) {
  Shape shape = operand.shape();
  const int after = rank - normalize_axis(axis, rank) - shape.size();
  if (after < 0) fail("the shape ", shape, " does not fit rank ", rank, " from axis ", axis);
  for (int i = 0; i < after; ++i) {
    shape.push_back(1);
  }
  return operand.reshaped(shape);
}

}  // namespace onnxconv
