// The ways in which many elements become one. Each reads the same on numbers and on vectors.
// A reducer has a `start`, a `step` that takes in an element, and a `Merge` for partial results.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/runtime/lanes.hpp"
#include "onnxconv/runtime/lines.hpp"
#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::reducers {

using detail::wrapping;

// Vectors find their own forms of max, min, select and abs.
using std::max;
using std::min;

template <class T>
  requires std::is_arithmetic_v<T>
T select(bool condition, T yes, T no) {
  return detail::pick(condition, yes, no);
}

template <class T>
  requires std::is_arithmetic_v<T>
T abs(T x) {
  if constexpr (std::is_unsigned_v<T>) {
    return x;
  } else {
    return x < 0 ? static_cast<T>(-wrapping(x)) : x;
  }
}

using Doubles = simd::Lanes<double>;
inline Doubles max(Doubles a, Doubles b) { return a < b ? b : a; }
inline Doubles min(Doubles a, Doubles b) { return b < a ? b : a; }
inline Doubles abs(Doubles x) { return max(x, -x); }
inline Doubles select(decltype(Doubles{} < 0.0) condition, Doubles yes, Doubles no) {
  return condition ? yes : no;
}

template <class T>
auto is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression): std::isnan takes no vectors
}

struct Sum {
  using Merge = Sum;
  template <class T>
  static constexpr T start = 0;
  template <class T>
  static T step(T total, T x) {
    return static_cast<T>(wrapping(total) + wrapping(x));
  }
};

struct Product {
  using Merge = Product;
  template <class T>
  static constexpr T start = 1;
  template <class T>
  static T step(T total, T x) {
    return static_cast<T>(wrapping(total) * wrapping(x));
  }
};

struct AbsoluteSum : Sum {
  template <class T>
  static T step(T total, T x) {
    return Sum::step(total, abs(x));
  }
};

struct SquareSum : Sum {
  template <class T>
  static T step(T total, T x) {
    return Sum::step(total, Product::step(x, x));
  }
};

/// A NaN wins, here and in Min.
struct Max {
  using Merge = Max;
  template <class T>
  static constexpr T start = std::is_floating_point_v<T> ? -std::numeric_limits<T>::infinity()
                                                         : std::numeric_limits<T>::lowest();
  template <class T>
  static T step(T total, T x) {
    return select(is_nan(x), x, max(total, x));
  }
};

struct Min {
  using Merge = Min;
  template <class T>
  static constexpr T start = std::is_floating_point_v<T> ? std::numeric_limits<T>::infinity()
                                                         : std::numeric_limits<T>::max();
  template <class T>
  static T step(T total, T x) {
    return select(is_nan(x), x, min(total, x));
  }
};

}  // namespace onnxconv::reducers
