// Functions of vectors of doubles. They are within a few units in the last place.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "onnxconv/runtime/eigen.hpp"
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
    return coefficient + x * taylor_series<First + Step, Step, Last>(x);
  }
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

/// As e / (e + 2), where e is exp(2x) - 1. From 20 on, that rounds to 1.
inline Doubles tanh(Doubles x) {
  const Doubles size = detail::abs(x);
  const Doubles twice = size > 20.0 ? simd::repeat_in_lanes(40.0) : size + size;
  const Doubles shifted = twice * std::numbers::log2e + detail::rounder;
  const Doubles n = shifted - detail::rounder;
  const Doubles r = twice - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33;
  const auto power = std::bit_cast<Doubles>((std::bit_cast<detail::Bits>(shifted) + 1023) << 52);
  const Doubles e = power * (r * detail::taylor_series<1, 1, 13>(r)) + (power - 1.0);
  return detail::with_sign_of(x, e / (e + 2.0));
}

}  // namespace onnxconv::doubles
