// The functions of <cmath>, for tensors. Their namespace keeps them apart from the C library's.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "onnxconv/kernels/cast.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {
namespace detail {

// sin(x + turns * pi / 2).
inline simd::Floats turned_sine(simd::Floats x, float turns) {
  using simd::Floats;
  using simd::multiply_add;
  // Further out, the products below are no longer exact.
  if (simd::any(simd::abs(x) > 8192.0F)) {
    return simd::each_lane([=](float a) { return turns == 0 ? std::sin(a) : std::cos(a); }, x);
  }
  const Floats n = simd::round(x * (2 * std::numbers::inv_pi_v<float>));
  Floats r = x;
  for (const float part_of_half_pi : {0x1.92p0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F}) {
    r = multiply_add(n, -part_of_half_pi, r);
  }
  const Floats s = r * r;
  const Floats sine =
      r * simd::polynomial(s, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
  const Floats cosine =
      simd::polynomial(s, 1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  const Floats quadrant = multiply_add(simd::floor((n + turns) * 0.25F), -4.0F, n + turns);
  const Floats value = simd::select(quadrant == 1.0F || quadrant == 3.0F, cosine, sine);
  return simd::select(quadrant >= 2.0F, -value, value);
}

// Exact, where a double would round above 2^53. It wraps around on overflow.
template <class Base, class Exponent>
Base integer_power(Base base, Exponent exponent) {
  // The result is a fraction, which rounds to zero, unless the base is 1 or -1.
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  auto factor = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(+exponent); bits != 0; bits >>= 1, factor *= factor) {
    if ((bits & 1) != 0) result *= factor;
  }
  return static_cast<Base>(result);
}

}  // namespace detail

namespace math {

inline constexpr Elementwise floor{[](auto x) { return simd::floor(x); }};
inline constexpr Elementwise ceil{[](auto x) { return simd::ceil(x); }};
/// Halves go to the even neighbour.
inline constexpr Elementwise round{[](auto x) { return simd::round(x); }};

inline constexpr Elementwise sqrt{[](auto x) { return simd::sqrt(x); }};
inline constexpr Elementwise exp{[](auto x) { return simd::exp(x); }};
inline constexpr Elementwise log{[](auto x) { return simd::log(x); }};
inline constexpr Elementwise erf{[](auto x) { return simd::erf(x); }};
inline constexpr Elementwise tanh{[](auto x) { return simd::tanh(x); }};

inline constexpr Elementwise sin{[]<class T>(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::sin(x);
  } else {
    return simd::select(x == 0.0F, x, detail::turned_sine(x, 0));
  }
}};

inline constexpr Elementwise cos{[]<class T>(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::cos(x);
  } else {
    return detail::turned_sine(x, 1);
  }
}};

inline constexpr Elementwise tan{Lanewise{[](auto x) { return std::tan(x); }}};
inline constexpr Elementwise asin{Lanewise{[](auto x) { return std::asin(x); }}};
inline constexpr Elementwise acos{Lanewise{[](auto x) { return std::acos(x); }}};
inline constexpr Elementwise atan{Lanewise{[](auto x) { return std::atan(x); }}};
inline constexpr Elementwise sinh{Lanewise{[](auto x) { return std::sinh(x); }}};
inline constexpr Elementwise cosh{Lanewise{[](auto x) { return std::cosh(x); }}};
inline constexpr Elementwise asinh{Lanewise{[](auto x) { return std::asinh(x); }}};
inline constexpr Elementwise acosh{Lanewise{[](auto x) { return std::acosh(x); }}};
inline constexpr Elementwise atanh{Lanewise{[](auto x) { return std::atanh(x); }}};

/// The exponent may have another type than the base. Floats go lane by lane, because
/// exp(y log x) would miss whole results such as 2^3.
inline constexpr Elementwise pow{Lanewise{[]<class Base, class Exponent>(Base x, Exponent y) {
  if constexpr (std::is_integral_v<Base> && std::is_integral_v<Exponent>) {
    return detail::integer_power(x, y);
  } else {
    return cast_number<Base>(std::pow(x, y));
  }
}}};

}  // namespace math
}  // namespace onnxconv
