// The hyperbolic functions of vectors of floats and their inverses, under the names that they have
// for one number. They are within a few units in the last place.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "onnxconv/runtime/simd_math.hpp"

namespace onnxconv::simd {
namespace detail {

// exp(|x|) / 2, which is finite a little further out than exp is.
inline Floats half_of_exp(Floats x) {
  const Floats root = exp(0.5F * abs(x));
  return 0.5F * root * root;
}

// log(1 + small), or log(2 * size) where the squares that give `small` might overflow.
inline Floats area(Floats size, Floats small) {
  const Mask huge = size > 0x1p26F;
  return log1p(select(huge, size, small)) + select(huge, Floats(std::numbers::ln2_v<float>), 0.0F);
}

}  // namespace detail

inline Floats sinh(Floats x) {
  const Floats s = x * x;
  const Floats series = polynomial(s, 1.0F, 1.0F / 6, 1.0F / 120, 1.0F / 5040, 1.0F / 362880);
  const Floats half = detail::half_of_exp(x);
  return select(s < 1.0F, x * series, copysign(half - 0.25F / half, x));
}
using std::sinh;

inline Floats cosh(Floats x) {
  const Floats half = detail::half_of_exp(x);
  return half + 0.25F / half;
}
using std::cosh;

inline Floats asinh(Floats x) {
  const Floats s = x * x;
  return copysign(detail::area(abs(x), abs(x) + s / (1.0F + sqrt(1.0F + s))), x);
}
using std::asinh;

inline Floats acosh(Floats x) {
  const Floats t = x - 1.0F;
  const Floats value = detail::area(x, t + sqrt(t * (x + 1.0F)));
  return select(x < 1.0F, Floats(std::numeric_limits<float>::quiet_NaN()), value);
}
using std::acosh;

inline Floats atanh(Floats x) {
  const Floats size = abs(x);
  return copysign(0.5F * log1p(2.0F * (size / (1.0F - size))), x);
}
using std::atanh;

}  // namespace onnxconv::simd
