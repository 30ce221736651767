// Activation functions. Their parameters follow the input, in the order of the standard's formula.
// relu, leaky_relu and clip need no vector library, and are in arithmetic.hpp.
#pragma once

#include <cmath>
#include <concepts>
#include <numbers>
#include <type_traits>

#include "onnxconv/kernels/cast.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {
namespace detail {

// The normal distribution function. 1 + erf would lose the digits of its tail, so this fits the
// logarithm of that: to 5e-8 of 1, and as far as x = -5 to 5e-4 of the tail itself.
inline simd::Floats normal_below(simd::Floats x) {
  const simd::Floats tail = simd::quick_exp2(simd::polynomial(
      simd::abs(x), -1.0F, -1.1511091F, -0.459163874F, -0.0526599549F, 7.33555853e-3F,
      -3.66814202e-4F, -8.4593099e-5F, 1.72122309e-5F, -9.68847189e-7F));
  return simd::select(x < 0.0F, tail, 1.0F - tail);
}
template <std::floating_point T>
T normal_below(T x) {
  return std::erfc(x * T(-std::numbers::sqrt2 / 2)) / 2;
}

}  // namespace detail

inline constexpr Elementwise sigmoid{[](auto x) { return simd::sigmoid(x); }};
inline constexpr Elementwise silu{[](auto x) { return x / (1.0F + simd::quick_exp(-x)); }};
inline constexpr Elementwise swish{
    [](auto x, auto alpha) { return x / (1.0F + simd::quick_exp(-alpha * x)); }};

inline constexpr Elementwise gelu{[](auto x) { return x * detail::normal_below(x); }};

/// The approximation through tanh, as (1 + tanh(u)) / 2 = sigmoid(2u).
inline constexpr Elementwise gelu_tanh{[]<class T>(T x) {
  constexpr double scale = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / (1.0F + simd::quick_exp(x * simd::multiply_add(x * x, T(scale * 0.044715), T(scale))));
}};

inline constexpr Elementwise hard_sigmoid{[]<class T>(T x, auto alpha, auto beta) {
  return simd::min(simd::max(alpha * x + beta, T(0)), T(1));
}};
inline constexpr Elementwise hard_swish{[]<class T>(T x) {
  return x * simd::min(simd::max(simd::multiply_add(x, T(1.0 / 6), T(0.5)), T(0)), T(1));
}};

inline constexpr Elementwise elu{
    [](auto x, auto alpha) { return simd::select(x < 0.0F, alpha * simd::expm1(x), x); }};
inline constexpr Elementwise selu{
    [](auto x, auto alpha, auto gamma) { return gamma * elu(x, alpha); }};
inline constexpr Elementwise celu{
    [](auto x, auto alpha) { return simd::select(x < 0.0F, alpha * simd::expm1(x / alpha), x); }};

inline constexpr Elementwise softplus{
    []<class T>(T x) { return simd::max(x, T(0)) + simd::log1p(simd::exp(-simd::abs(x))); }};
inline constexpr Elementwise softsign{[](auto x) { return x / (1.0F + simd::abs(x)); }};

/// x * tanh(softplus(x)), from one exponential. From 20 on, the factor is 1 even for doubles.
inline constexpr Elementwise mish{[]<class T>(T x) {
  const T power = simd::exp(simd::min(x, T(20)));
  const T product = power * (power + 2.0F);
  return x * (product / (product + 2.0F));
}};

inline constexpr Elementwise thresholded_relu{
    [](auto x, auto alpha) { return simd::select(x > alpha, x, 0.0F); }};

inline constexpr Elementwise shrink{[]<class T>(T x, auto lambda, auto bias) {
  const auto apply = [&](auto a) {
    return simd::select(a < -lambda, a + bias, simd::select(a > lambda, a - bias, 0.0F));
  };
  if constexpr (std::is_integral_v<T>) {
    return cast_number<T>(apply(static_cast<long double>(x)));
  } else {
    return apply(x);
  }
}};

}  // namespace onnxconv
