// Transcendental functions of vectors, under the names that they have for one number. They are
// within a few units in the last place, and right for infinities, NaN, zeros and tiny values.
// The coefficients are minimax fits of the relative error over the range that each is used on.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>

#include "onnxconv/runtime/simd.hpp"

namespace onnxconv::simd {

/// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
Floats polynomial(Floats x, float c0, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return c0;
  } else {
    return multiply_add(polynomial(x, rest...), x, c0);
  }
}

/// x, limited to [-bound, bound]. A NaN comes through.
inline Floats within(Floats x, float bound) { return min(max(x, -bound), bound); }

namespace detail {

// exp(x) as `times_power_of_two(factor, n)`, for an x of moderate size.
template <class Scale>
Floats exp_in_parts(Floats x, const Scale& times_power_of_two) {
  // Adding this leaves no bit for a fraction, and so rounds.
  constexpr float rounder = 0x1.8p23F;
  const Floats n = multiply_add(x, std::numbers::log2e_v<float>, rounder) - rounder;
  // ln 2 comes in two parts, the first so short that its product with n is exact.
  const Floats r = multiply_add(n, 2.12194440e-4F, multiply_add(n, -0.693359375F, x));
  const Floats factor = polynomial(r, 1.0F, 1.0F, 0.49999994F, 0.166665211F, 0.041668389F,
                                   8.3687361e-3F, 1.381456e-3F);
  return times_power_of_two(factor, n);
}

}  // namespace detail

inline Floats exp(Floats x) {
  // Only AVX-512 scales in one instruction. Elsewhere, a power that is a normal number is quicker.
  if (Floats::size < 16 && !any(abs(x) > 87.0F)) {
    return detail::exp_in_parts(x, [](Floats y, Floats n) { return y * detail::power_of_two(n); });
  }
  return detail::exp_in_parts(within(x, 105.0F),
                              [](Floats y, Floats n) { return detail::scale(y, n); });
}
using std::exp;

/// 2^x. Results below 1e-38 may be zero.
inline Floats quick_exp2(Floats x) {
  return detail::exp2_from_fraction(x, [](Floats f) {
    return polynomial(f, 1.0F, 0.693151295F, 0.240164444F, 0.0557999164F, 9.017028e-3F,
                      1.8671313e-3F);
  });
}

/// exp in half the time, for softmax and the like: its relative error grows to |x| * 1e-7.
inline Floats quick_exp(Floats x) { return quick_exp2(x * std::numbers::log2e_v<float>); }
template <std::floating_point T>
T quick_exp(T x) {
  return std::exp(x);
}

/// exp(x) - 1, which keeps its precision near zero.
inline Floats expm1(Floats x) {
  const Floats series =
      x * polynomial(x, 1.0F, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
  return select(abs(x) < 0.35F, series, exp(x) - 1.0F);
}
using std::expm1;

inline Floats log(Floats x) {
  const Mask tiny = x < std::numeric_limits<float>::min();
  const Floats shift = select(tiny, Floats(23 * std::numbers::ln2_v<float>), 0.0F);
  return detail::log_of_normal(select(tiny, x * 0x1p23F, x)) - shift;
}
using std::log;

/// log(1 + x), which keeps its precision near zero.
inline Floats log1p(Floats x) {
  const Floats sum = 1.0F + x;
  // The quotient undoes the rounding of the sum.
  return select(sum == 1.0F || x == std::numeric_limits<float>::infinity(), x,
                log(sum) * (x / (sum - 1.0F)));
}
using std::log1p;

// Past their fitted ranges, the next two quotients rise above 1, so that the limits come out exact.

inline Floats tanh(Floats x) {
  const Floats bounded = within(x, 14.0F);
  const Floats s = bounded * bounded;
  const Floats above =
      polynomial(s, 1.0F, 0.133797199F, 3.49403592e-3F, 2.05835004e-5F, 1.33190952e-8F);
  const Floats below =
      polynomial(s, 1.0F, 0.467130333F, 0.0258710776F, 3.28309485e-4F, 7.76202967e-7F);
  return within(bounded * above / below, 1.0F);
}
using std::tanh;

inline Floats erf(Floats x) {
  const Floats bounded = within(x, 6.0F);
  const Floats s = bounded * bounded;
  const Floats above = polynomial(s, 1.12837911F, 0.190407053F, 0.052748803F, 3.76564288e-3F,
                                  2.84883427e-4F, 2.05008428e-6F);
  const Floats below =
      polynomial(s, 1.0F, 0.502076626F, 0.11410936F, 0.0149692679F, 1.16254203e-3F, 3.8091719e-5F);
  return within(bounded * above / below, 1.0F);
}
using std::erf;

/// 1 / (1 + exp(-x)). Far below zero it has the relative error of quick_exp.
inline Floats sigmoid(Floats x) { return 1.0F / (1.0F + quick_exp(-x)); }
template <std::floating_point T>
T sigmoid(T x) {
  return 1 / (1 + std::exp(-x));
}

}  // namespace onnxconv::simd
