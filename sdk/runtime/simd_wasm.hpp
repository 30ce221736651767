// WebAssembly's vectors of floats, which Eigen lacks. These are the functions of Eigen::internal
// that simd.hpp calls, under Eigen's names.
#pragma once

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>

#include <bit>
#include <cstdint>
#include <limits>

namespace onnxconv::simd::wasm {

using Packet = float __attribute__((vector_size(16)));
using Words = uint32_t __attribute__((vector_size(16)));

template <class>
struct packet_traits {
  using type = Packet;
};
template <class>
struct unpacket_traits {
  static constexpr int size = 4;
};
template <class, int Count>
struct PacketBlock {
  Packet packet[Count];  // NOLINT(modernize-avoid-c-arrays)
};

inline v128_t bits(Packet x) { return std::bit_cast<v128_t>(x); }
inline Packet floats(auto x) { return std::bit_cast<Packet>(x); }

template <class>
Packet pset1(float value) {
  return floats(wasm_f32x4_splat(value));
}
template <class>
Packet ploadu(const float* from) {
  return floats(wasm_v128_load(from));
}
inline void pstoreu(float* to, Packet x) { wasm_v128_store(to, bits(x)); }

inline Packet pand(Packet a, Packet b) { return floats(bits(a) & bits(b)); }
inline Packet por(Packet a, Packet b) { return floats(bits(a) | bits(b)); }
inline Packet pxor(Packet a, Packet b) { return floats(bits(a) ^ bits(b)); }
inline Packet ptrue(Packet /*like*/) { return floats(~Words{}); }
inline Packet pcmp_lt(Packet a, Packet b) { return floats(a < b); }
inline Packet pcmp_le(Packet a, Packet b) { return floats(a <= b); }
inline Packet pcmp_eq(Packet a, Packet b) { return floats(a == b); }
inline Packet pselect(Packet mask, Packet yes, Packet no) {
  return floats(wasm_v128_bitselect(bits(yes), bits(no), bits(mask)));
}

inline Packet padd(Packet a, Packet b) { return a + b; }
inline Packet psub(Packet a, Packet b) { return a - b; }
inline Packet pmul(Packet a, Packet b) { return a * b; }
inline Packet pdiv(Packet a, Packet b) { return a / b; }
inline Packet pmadd(Packet a, Packet b, Packet c) { return a * b + c; }
// These two are one instruction on x86, where WebAssembly's plain min and max are eight.
inline Packet pmin(Packet a, Packet b) { return floats(wasm_f32x4_pmin(bits(a), bits(b))); }
inline Packet pmax(Packet a, Packet b) { return floats(wasm_f32x4_pmax(bits(a), bits(b))); }
inline Packet pabs(Packet x) { return floats(wasm_f32x4_abs(bits(x))); }
inline Packet psqrt(Packet x) { return floats(wasm_f32x4_sqrt(bits(x))); }
inline Packet pfloor(Packet x) { return floats(wasm_f32x4_floor(bits(x))); }
inline Packet pceil(Packet x) { return floats(wasm_f32x4_ceil(bits(x))); }
inline Packet print(Packet x) { return floats(wasm_f32x4_nearest(bits(x))); }

inline float predux(Packet x) { return (x[0] + x[2]) + (x[1] + x[3]); }
inline float predux_max(Packet x) {
  const Packet pairs = pmax(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
  return pmax(pairs, __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2))[0];
}
inline bool predux_any(Packet mask) { return wasm_v128_any_true(bits(mask)); }

inline void ptranspose(PacketBlock<Packet, 4>& block) {
  const auto low = [](Packet a, Packet b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto high = [](Packet a, Packet b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  for (int round = 0; round < 2; ++round) {
    const auto [a, b, c, d] = block.packet;
    block = {{low(a, c), high(a, c), low(b, d), high(b, d)}};
  }
}

/// 2^n for a whole n in [-127, 128]. Adding 2^23 leaves the biased exponent in the lowest bits.
inline Packet power_of_two(Packet n) {
  return floats(std::bit_cast<Words>(n + (0x1p23F + 127)) << 23);
}

/// The natural logarithm, of anything but a subnormal number.
inline Packet plog(Packet x) {
  // x = 2^e * m with m between the roots of 1/2 and 2, and log m = 2 atanh((m - 1) / (m + 1)).
  const Words words = std::bit_cast<Words>(x);
  const v128_t exponent = std::bit_cast<v128_t>(words - std::bit_cast<uint32_t>(0.70710678F)) >> 23;
  const Packet m = floats(words - (std::bit_cast<Words>(exponent) << 23));
  const Packet e = __builtin_convertvector(exponent, Packet);
  const Packet f = m - 1.0F;
  const Packet s = f / (m + 1.0F);
  const Packet z = s * s;
  const Packet series = z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9))));
  // 2s is f - s f, which keeps the rounding of the quotient out of the largest term.
  const Packet result = e * 0.693359375F + (f - (s * (f - series) + e * 2.12194440e-4F));

  constexpr float infinity = std::numeric_limits<float>::infinity();
  // The root is right for infinity, NaN and negative numbers.
  const Packet special = pselect(floats(x == 0.0F), pset1<Packet>(-infinity), psqrt(x));
  return pselect(floats((x > 0.0F) & (x < infinity)), result, special);
}

}  // namespace onnxconv::simd::wasm
#endif
