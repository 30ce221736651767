// What packets.hpp needs of SSE2, AVX or AVX-512. simd.hpp itself has the masks of AVX-512.
#pragma once

#if defined(__SSE2__)
#define ONNXCONV_PACKETS
#include "onnxconv/runtime/intrinsics.hpp"

namespace onnxconv::simd::packet {

#if defined(__AVX512F__)
using Packet = __m512;
#define ONNXCONV_WIDEST(operation) _mm512_##operation##_ps
#elif defined(__AVX__)
using Packet = __m256;
#define ONNXCONV_WIDEST(operation) _mm256_##operation##_ps
#else
using Packet = __m128;
#define ONNXCONV_WIDEST(operation) _mm_##operation##_ps
#endif

template <class, int Count>
struct PacketBlock {
  Packet packet[Count];  // NOLINT(modernize-avoid-c-arrays)
};

inline Packet splat(float value) { return ONNXCONV_WIDEST(set1)(value); }
inline Packet load(const float* from) { return ONNXCONV_WIDEST(loadu)(from); }
inline void pstoreu(float* to, Packet x) { ONNXCONV_WIDEST(storeu)(to, x); }

// The instructions give their second operand if either is a NaN.
inline Packet pmin(Packet a, Packet b) { return ONNXCONV_WIDEST(min)(b, a); }
inline Packet pmax(Packet a, Packet b) { return ONNXCONV_WIDEST(max)(b, a); }
inline Packet psqrt(Packet x) { return ONNXCONV_WIDEST(sqrt)(x); }

#if defined(__FMA__) || defined(__AVX512F__)
inline Packet pmadd(Packet a, Packet b, Packet c) { return ONNXCONV_WIDEST(fmadd)(a, b, c); }
#else
inline Packet pmadd(Packet a, Packet b, Packet c) { return a * b + c; }
#endif

#if defined(__AVX512F__)
inline Packet pfloor(Packet x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF); }
inline Packet pceil(Packet x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_POS_INF); }
inline Packet print(Packet x) { return _mm512_roundscale_ps(x, _MM_FROUND_CUR_DIRECTION); }
#elif defined(__SSE4_1__)
inline Packet pselect(Packet mask, Packet yes, Packet no) {
  return ONNXCONV_WIDEST(blendv)(no, yes, mask);
}
inline Packet pfloor(Packet x) { return ONNXCONV_WIDEST(floor)(x); }
inline Packet pceil(Packet x) { return ONNXCONV_WIDEST(ceil)(x); }
inline Packet print(Packet x) { return ONNXCONV_WIDEST(round)(x, _MM_FROUND_CUR_DIRECTION); }
#else
inline Packet pselect(Packet mask, Packet yes, Packet no) {
  return _mm_or_ps(_mm_and_ps(mask, yes), _mm_andnot_ps(mask, no));
}
// These lose the sign of zero. A float of 2^23 or more is whole already.
inline Packet print(Packet x) {
  const Packet is_small = _mm_cmplt_ps(_mm_andnot_ps(splat(-0.0F), x), splat(0x1p23F));
  return pselect(is_small, _mm_cvtepi32_ps(_mm_cvtps_epi32(x)), x);
}
inline Packet pfloor(Packet x) {
  return print(x) - _mm_and_ps(_mm_cmplt_ps(x, print(x)), splat(1));
}
inline Packet pceil(Packet x) { return print(x) + _mm_and_ps(_mm_cmplt_ps(print(x), x), splat(1)); }
#endif

inline float predux(__m128 x) { return (x[0] + x[2]) + (x[1] + x[3]); }
inline float predux_max(__m128 x) {
  const __m128 pairs = _mm_max_ps(x, _mm_movehl_ps(x, x));
  return _mm_max_ss(pairs, _mm_shuffle_ps(pairs, pairs, 1))[0];
}

#if defined(__AVX__)
inline float predux(__m256 x) {
  return predux(_mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1));
}
inline float predux_max(__m256 x) {
  return predux_max(_mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)));
}
#endif

#if defined(__AVX512F__)
inline __m256 upper_half(Packet x) {
  return _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(x), 1));
}
inline float predux(Packet x) { return predux(_mm512_castps512_ps256(x) + upper_half(x)); }
inline float predux_max(Packet x) {
  return predux_max(_mm256_max_ps(_mm512_castps512_ps256(x), upper_half(x)));
}
#else
inline bool predux_any(Packet mask) { return ONNXCONV_WIDEST(movemask)(mask) != 0; }

// Transposes each square of 4 by 4.
[[gnu::always_inline]] inline void transpose_fours(Packet* rows) {
  const Packet low_01 = ONNXCONV_WIDEST(unpacklo)(rows[0], rows[1]);
  const Packet high_01 = ONNXCONV_WIDEST(unpackhi)(rows[0], rows[1]);
  const Packet low_23 = ONNXCONV_WIDEST(unpacklo)(rows[2], rows[3]);
  const Packet high_23 = ONNXCONV_WIDEST(unpackhi)(rows[2], rows[3]);
  rows[0] = ONNXCONV_WIDEST(shuffle)(low_01, low_23, 0x44);
  rows[1] = ONNXCONV_WIDEST(shuffle)(low_01, low_23, 0xee);
  rows[2] = ONNXCONV_WIDEST(shuffle)(high_01, high_23, 0x44);
  rows[3] = ONNXCONV_WIDEST(shuffle)(high_01, high_23, 0xee);
}

[[gnu::always_inline]] inline void ptranspose(auto& block) {
  Packet* rows = block.packet;
  transpose_fours(rows);
#if defined(__AVX__)
  transpose_fours(rows + 4);
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const Packet upper = _mm256_permute2f128_ps(rows[i], rows[i + 4], 0x31);
    rows[i] = _mm256_permute2f128_ps(rows[i], rows[i + 4], 0x20);
    rows[i + 4] = upper;
  }
#endif
}
#endif

#undef ONNXCONV_WIDEST

}  // namespace onnxconv::simd::packet
#endif
