// x86 with vectors of 512 bits.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"

#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BW__) && defined(__AVX512VL__)
namespace onnxconv::simd {

template <class Family>
struct Avx512 : Portable<Family> {
  template <class T>
  static Int32s widen(const T* from) {
    if (sizeof(T) == 2)
      return std::bit_cast<Int32s>(_mm512_cvtepu16_epi32(_mm256_loadu_epi16(from)));
    const __m128i bytes = _mm_loadu_epi8(from);
    return std::bit_cast<Int32s>(std::is_signed_v<T> ? _mm512_cvtepi8_epi32(bytes)
                                                     : _mm512_cvtepu8_epi32(bytes));
  }

  static Floats load_halves(const Float16* from) {
    return Floats(_mm512_cvtph_ps(_mm256_loadu_epi16(from)));
  }

  static void store_bytes(Int32s x, void* to, int64_t count) {
    const __m128i bytes = _mm512_cvtepi32_epi8(std::bit_cast<__m512i>(x));
    if (count == Floats::size) return _mm_storeu_epi8(to, bytes);
    _mm_mask_storeu_epi8(to, static_cast<__mmask16>((1U << count) - 1), bytes);
  }

  static Int32s dot_halves(Int32s a, Int32s b) {
    return std::bit_cast<Int32s>(
        _mm512_madd_epi16(std::bit_cast<__m512i>(a), std::bit_cast<__m512i>(b)));
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Avx512
#endif
