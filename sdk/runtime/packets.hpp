// The vectors of floats of x86 and WebAssembly, under the names that Eigen::internal has for those
// of the other processors. Eigen has none for WebAssembly, and reading its headers would double the
// time that a small model takes to compile.
#pragma once

#if defined(__SSE2__)
#include "onnxconv/runtime/packets_x86.hpp"
#elif defined(__wasm_simd128__)
#include "onnxconv/runtime/packets_wasm.hpp"
#endif

#if defined(ONNXCONV_PACKETS)
#include <cstdint>
#include <limits>

namespace onnxconv::simd::packet {

inline constexpr int size = sizeof(Packet) / sizeof(float);
using Words = uint32_t __attribute__((vector_size(sizeof(Packet))));
using SignedWords = int32_t __attribute__((vector_size(sizeof(Packet))));

template <class>
struct packet_traits {
  using type = Packet;
};
template <class>
struct unpacket_traits {
  static constexpr int size = packet::size;
};

inline Words bits(Packet x) { return __builtin_bit_cast(Words, x); }
inline Packet floats(auto x) { return __builtin_bit_cast(Packet, x); }

template <class>
Packet pset1(float value) {
  return splat(value);
}
template <class>
Packet ploadu(const float* from) {
  return load(from);
}

inline Packet pand(Packet a, Packet b) { return floats(bits(a) & bits(b)); }
inline Packet por(Packet a, Packet b) { return floats(bits(a) | bits(b)); }
inline Packet pxor(Packet a, Packet b) { return floats(bits(a) ^ bits(b)); }
inline Packet ptrue(Packet /*like*/) { return floats(~Words{}); }
inline Packet pcmp_lt(Packet a, Packet b) { return floats(a < b); }
inline Packet pcmp_le(Packet a, Packet b) { return floats(a <= b); }
inline Packet pcmp_eq(Packet a, Packet b) { return floats(a == b); }

inline Packet padd(Packet a, Packet b) { return a + b; }
inline Packet psub(Packet a, Packet b) { return a - b; }
inline Packet pmul(Packet a, Packet b) { return a * b; }
inline Packet pdiv(Packet a, Packet b) { return a / b; }
inline Packet pabs(Packet x) { return floats(bits(x) & 0x7fffffffU); }

/// 2^n for a whole n in [-127, 128]. Adding 2^23 leaves the biased exponent in the lowest bits.
inline Packet power_of_two(Packet n) { return floats(bits(n + (0x1p23F + 127)) << 23); }

/// The natural logarithm, of anything but a subnormal number.
inline Packet plog(Packet x) {
  // x = 2^e * m with m between the roots of 1/2 and 2, and log m = 2 atanh((m - 1) / (m + 1)).
  const SignedWords exponent =
      __builtin_bit_cast(SignedWords, bits(x) - bits(splat(0.70710678F))) >> 23;
  const Packet m = floats(bits(x) - (__builtin_bit_cast(Words, exponent) << 23));
  const Packet e = __builtin_convertvector(exponent, Packet);
  const Packet f = m - 1.0F;
  const Packet s = f / (m + 1.0F);
  const Packet z = s * s;
  Packet series = pmadd(z, splat(2.0F / 9), splat(2.0F / 7));
  series = z * pmadd(z, pmadd(z, series, splat(2.0F / 5)), splat(2.0F / 3));
  // 2s is f - s f, which keeps the rounding of the quotient out of the largest term.
  const Packet result = pmadd(e, splat(0.693359375F), f - pmadd(s, f - series, e * 2.12194440e-4F));

  using Limits = std::numeric_limits<float>;
  const Packet outside = x == 0.0F ? splat(-Limits::infinity()) : splat(Limits::quiet_NaN());
  return x > 0.0F ? (x < Limits::infinity() ? result : x) : outside;
}

}  // namespace onnxconv::simd::packet
#endif
