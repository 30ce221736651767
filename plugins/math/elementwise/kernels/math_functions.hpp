// The functions of <cmath>, for tensors. Their namespace keeps them apart from the C library's.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/cast.hpp"
#include "onnxconv/kernels/double_functions.hpp"
#include "onnxconv/kernels/hyperbolic.hpp"
#include "onnxconv/kernels/trigonometry.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {
namespace detail {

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

// Through doubles, because exp(y log x) in floats would miss whole results such as 2^3.
template <class Floats, size_t... I>
Floats power_of_floats(Floats x, Floats y, std::index_sequence<I...> /*lanes_of_doubles*/) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr size_t lanes = sizeof...(I);
  const auto one_by_one = [&] {
    return simd::each_lane([](float a, float b) { return std::pow(a, b); }, x, y);
  };
  // Two doubles at a time are no quicker than the C library.
  if constexpr (Floats::size == 2 * lanes && lanes >= 4) {
    using doubles::Doubles;
    using Whole = simd::Lanes<float>;
    using Half = decltype(__builtin_shufflevector(Whole{}, Whole{}, I...));
    const auto half = [&]<size_t First>() {
      const auto widen = [](Floats numbers) {
        const auto all = std::bit_cast<Whole>(numbers);
        return __builtin_convertvector(__builtin_shufflevector(all, all, (First + I)...), Doubles);
      };
      return __builtin_convertvector(doubles::rough_pow(widen(x), widen(y)), Half);
    };
    const auto power = std::bit_cast<Floats>(__builtin_shufflevector(
        half.template operator()<0>(), half.template operator()<lanes>(), I..., (lanes + I)...));
    // The two ways round ties differently, so each lane chooses for itself.
    const auto special = !(x > 0.0F && x < infinity && abs(y) < infinity);
    return any(special) ? select(special, one_by_one(), power) : power;
  } else {
    return one_by_one();
  }
}

}  // namespace detail

namespace math {

inline constexpr Elementwise floor{
    WithDoubles{[](auto x) { return simd::floor(x); }, [](auto x) { return doubles::floor(x); }}};
inline constexpr Elementwise ceil{
    WithDoubles{[](auto x) { return simd::ceil(x); }, [](auto x) { return doubles::ceil(x); }}};
/// Halves go to the even neighbour.
inline constexpr Elementwise round{
    WithDoubles{[](auto x) { return simd::round(x); }, [](auto x) { return doubles::round(x); }}};
inline constexpr Elementwise sqrt{
    WithDoubles{[](auto x) { return simd::sqrt(x); }, [](auto x) { return doubles::sqrt(x); }}};
inline constexpr Elementwise sin{
    WithDoubles{[](auto x) { return simd::sin(x); }, [](auto x) { return doubles::sin(x); }}};
inline constexpr Elementwise cos{
    WithDoubles{[](auto x) { return simd::cos(x); }, [](auto x) { return doubles::cos(x); }}};
inline constexpr Elementwise tanh{
    WithDoubles{[](auto x) { return simd::tanh(x); }, [](auto x) { return doubles::tanh(x); }}};
inline constexpr Elementwise exp{
    WithDoubles{[](auto x) { return simd::exp(x); }, [](auto x) { return doubles::exp(x); }}};

inline constexpr Elementwise log{[](auto x) { return simd::log(x); }};
inline constexpr Elementwise expm1{[](auto x) { return simd::expm1(x); }};
inline constexpr Elementwise log1p{[](auto x) { return simd::log1p(x); }};
inline constexpr Elementwise erf{[](auto x) { return simd::erf(x); }};
inline constexpr Elementwise tan{[](auto x) { return simd::tan(x); }};
inline constexpr Elementwise asin{[](auto x) { return simd::asin(x); }};
inline constexpr Elementwise acos{[](auto x) { return simd::acos(x); }};
inline constexpr Elementwise atan{[](auto x) { return simd::atan(x); }};
inline constexpr Elementwise sinh{[](auto x) { return simd::sinh(x); }};
inline constexpr Elementwise cosh{[](auto x) { return simd::cosh(x); }};
inline constexpr Elementwise asinh{[](auto x) { return simd::asinh(x); }};
inline constexpr Elementwise acosh{[](auto x) { return simd::acosh(x); }};
inline constexpr Elementwise atanh{[](auto x) { return simd::atanh(x); }};

/// The exponent may have another type than the base.
inline constexpr Elementwise pow{[]<class Base, class Exponent>(Base x, Exponent y) {
  if constexpr (std::is_same_v<Base, simd::Floats>) {
    return detail::power_of_floats(x, y, std::make_index_sequence<simd::lane_count<double>>());
  } else if constexpr (std::is_integral_v<Base> && std::is_integral_v<Exponent>) {
    return detail::integer_power(x, y);
  } else {
    return cast_number<Base>(std::pow(x, y));
  }
}};

}  // namespace math
}  // namespace onnxconv
