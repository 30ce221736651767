// x86 with vectors of 256 bits.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"

#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
namespace onnxconv::simd {

template <class Family>
struct Avx2 : Portable<Family> {
  template <class T>
  static Int32s widen(const T* from) {
    const auto* source = reinterpret_cast<const __m128i*>(from);
    if (sizeof(T) == 2)
      return std::bit_cast<Int32s>(_mm256_cvtepu16_epi32(_mm_loadu_si128(source)));
    const __m128i bytes = _mm_loadl_epi64(source);
    return std::bit_cast<Int32s>(std::is_signed_v<T> ? _mm256_cvtepi8_epi32(bytes)
                                                     : _mm256_cvtepu8_epi32(bytes));
  }

#if defined(__F16C__)
  static Floats load_halves(const Float16* from) {
    return Floats(_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  }
#endif

  static void store_bytes(Int32s x, void* to, int64_t count) {
    if (count != Floats::size) return Portable<Family>::store_bytes(x, to, count);
    const auto low = std::bit_cast<__m256i>(x & 0xff);
    const __m128i shorts =
        _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    _mm_storel_epi64(static_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
  }

  static Int32s dot_halves(Int32s a, Int32s b) {
    return std::bit_cast<Int32s>(
        _mm256_madd_epi16(std::bit_cast<__m256i>(a), std::bit_cast<__m256i>(b)));
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Avx2
#endif
