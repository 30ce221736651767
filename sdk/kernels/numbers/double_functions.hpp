// Functions of vectors of doubles. They are within a few units in the last place.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "onnxconv/runtime/intrinsics.hpp"
#include "onnxconv/runtime/lanes.hpp"

namespace onnxconv::doubles {

using Doubles = simd::Lanes<double>;

namespace detail {

using Bits = simd::Lanes<uint64_t>;
inline constexpr uint64_t sign_bit = uint64_t{1} << 63;
// Added to a number below 2^51 in size, it leaves the nearest integer in the lowest bits.
inline constexpr double rounder = 0x1.8p52;

inline Doubles abs(Doubles x) { return std::bit_cast<Doubles>(std::bit_cast<Bits>(x) & ~sign_bit); }

// `size`, which has no sign, with that of x.
inline Doubles with_sign_of(Doubles x, Doubles size) {
  return std::bit_cast<Doubles>(std::bit_cast<Bits>(size) | (std::bit_cast<Bits>(x) & sign_bit));
}

// a * b + c, fused where the processor can.
inline Doubles multiply_add(Doubles a, Doubles b, double c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(a, b, simd::repeat_in_lanes(c));
#elif defined(__FMA__)
  return _mm256_fmadd_pd(a, b, simd::repeat_in_lanes(c));
#else
  return a * b + c;
#endif
}

// 1 / First! + x / (First + Step)! + x^2 / (First + 2 Step)! + ..., up to the factorial of Last.
template <int First, int Step, int Last>
Doubles taylor_series(Doubles x) {
  constexpr double coefficient = [] {
    double factorial = 1;
    for (int i = 2; i <= First; ++i) {
      factorial *= i;
    }
    return 1 / factorial;
  }();
  if constexpr (First == Last) {
    return simd::repeat_in_lanes(coefficient);
  } else {
    return multiply_add(x, taylor_series<First + Step, Step, Last>(x), coefficient);
  }
}

// 1 / First + x / (First + 2) + x^2 / (First + 4) + ..., up to 1 / Last.
template <int First, int Last>
Doubles odd_series(Doubles x) {
  if constexpr (First == Last) {
    return simd::repeat_in_lanes(1.0 / First);
  } else {
    return multiply_add(x, odd_series<First + 2, Last>(x), 1.0 / First);
  }
}

// exp(x) as power * (1 + rest), for an x below 708 in size. The series ends at the power `Terms`.
template <int Terms = 13>
struct Exponential {
  explicit Exponential(Doubles x) {
    const Doubles shifted = multiply_add(x, simd::repeat_in_lanes(std::numbers::log2e), rounder);
    const Doubles n = shifted - rounder;
    const Doubles r = x - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33;
    power = std::bit_cast<Doubles>((std::bit_cast<Bits>(shifted) + 1023) << 52);
    // Two shorter chains overlap.
    rest = r * taylor_series<1, 2, Terms>(r * r) + r * r * taylor_series<2, 2, Terms - 1>(r * r);
  }

  Doubles value() const { return power * (1.0 + rest); }

  Doubles power;
  Doubles rest;
};

// Of a positive normal number, with a relative error below 1e-13.
inline Doubles rough_log(Doubles x) {
  constexpr auto lowest = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  const Bits biased = (std::bit_cast<Bits>(x) - lowest + (uint64_t{1024} << 52)) >> 52;
  const auto mantissa = std::bit_cast<Doubles>(std::bit_cast<Bits>(x) - ((biased - 1024) << 52));
  const Doubles n =
      std::bit_cast<Doubles>(biased | std::bit_cast<uint64_t>(0x1p52)) - (0x1p52 + 1024);
  const Doubles s = (mantissa - 1.0) / (mantissa + 1.0);
  return n * std::numbers::ln2 + (s + s) * odd_series<1, 15>(s * s);
}

// sin(x + turns * pi / 2).
inline Doubles turned_sine(Doubles x, uint64_t turns) {
  const Doubles shifted = x * (2 * std::numbers::inv_pi) + rounder;
  const Doubles n = shifted - rounder;
  const Doubles r = x - n * 0x1.921fb544p0 - n * 0x1.0b4611a6p-34 - n * 0x1.3198a2e037073p-69;
  const Bits quadrant = std::bit_cast<Bits>(shifted) + turns;
  const Doubles value =
      (quadrant & 1) == 0 ? r * taylor_series<1, 2, 15>(-r * r) : taylor_series<0, 2, 16>(-r * r);
  auto y = std::bit_cast<Doubles>(std::bit_cast<Bits>(value) ^ (quadrant & 2) << 62);
  for (int i = 0; i < simd::lane_count<double>; ++i) {
    // Further out, the products above are no longer exact.
    if (std::abs(x[i]) > 1e5) y[i] = turns == 0 ? std::sin(x[i]) : std::cos(x[i]);
  }
  return y;
}

}  // namespace detail

/// Halves go to the even neighbour.
inline Doubles round(Doubles x) {
  const Doubles size = detail::abs(x);
  return size < 0x1p52 ? detail::with_sign_of(x, size + 0x1p52 - 0x1p52) : x;
}

inline Doubles floor(Doubles x) {
  const Doubles nearest = round(x);
  return nearest > x ? nearest - 1.0 : nearest;
}

inline Doubles ceil(Doubles x) { return -floor(-x); }

inline Doubles sqrt(Doubles x) {
#if defined(__AVX512F__)
  return _mm512_sqrt_pd(x);
#elif defined(__AVX__)
  return _mm256_sqrt_pd(x);
#elif defined(__SSE2__)
  return _mm_sqrt_pd(x);
#else
  return Doubles{std::sqrt(x[0]), std::sqrt(x[1])};
#endif
}

inline Doubles sin(Doubles x) { return detail::turned_sine(x, 0); }
inline Doubles cos(Doubles x) { return detail::turned_sine(x, 1); }

inline Doubles exp(Doubles x) {
  Doubles y = detail::Exponential<>(x).value();
  for (int i = 0; i < simd::lane_count<double>; ++i) {
    // Further out, the power of two is no normal number.
    if (std::abs(x[i]) >= 708) y[i] = std::exp(x[i]);
  }
  return y;
}

/// x to the power of y, for a result that is rounded to float: its error is far below a float's, so
/// whole powers come out whole. x is a positive float, and y is finite.
inline Doubles rough_pow(Doubles x, Doubles y) {
  const Doubles bound = simd::repeat_in_lanes(200.0);
  const Doubles exponent = y * detail::rough_log(x);
  const Doubles raised = exponent > -bound ? exponent : -bound;
  return detail::Exponential<11>(raised < bound ? raised : bound).value();
}

/// Replaces each of `count` numbers by exp(number - shift).
inline void exponentiate(double* numbers, int64_t count, double shift) {
  constexpr int64_t lanes = simd::lane_count<double>;
  for (; count >= lanes; count -= lanes, numbers += lanes) {
    simd::store_lanes(exp(simd::load_lanes(numbers) - shift), numbers);
  }
  for (int64_t i = 0; i < count; ++i) {
    numbers[i] = std::exp(numbers[i] - shift);
  }
}

/// As e / (e + 2), where e is exp(2x) - 1. From 20 on, that rounds to 1.
inline Doubles tanh(Doubles x) {
  const Doubles size = detail::abs(x);
  const Doubles twice = size > 20.0 ? simd::repeat_in_lanes(40.0) : size + size;
  const auto [power, rest] = detail::Exponential<>(twice);
  const Doubles e = power * rest + (power - 1.0);
  return detail::with_sign_of(x, e / (e + 2.0));
}

}  // namespace onnxconv::doubles
