// x86 with vectors of 512 bits.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512VL__)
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

  static void look_up(const uint8_t* from, int64_t count, const uint8_t* table, uint8_t* to) {
    std::array<Int32s, 16> parts;
    for (int i = 0; i < 16; ++i) {
      parts[i] = std::bit_cast<Int32s>(_mm512_broadcast_i32x4(_mm_loadu_epi8(table + 16 * i)));
    }
    // A shuffle looks in 16 entries, and each of a code's upper bits halves the choice among those.
    for (; count >= 64; count -= 64, from += 64, to += 64) {
      const __m512i codes = _mm512_loadu_si512(from);
      const auto has_bit = [&](int bit) {
        return _mm512_test_epi8_mask(codes, _mm512_set1_epi8(static_cast<char>(1 << bit)));
      };
      const __m512i index = codes & _mm512_set1_epi8(15);
      const auto find = [&](int part) {
        const __m512i even = _mm512_shuffle_epi8(std::bit_cast<__m512i>(parts[part]), index);
        return _mm512_mask_shuffle_epi8(even, has_bit(4), std::bit_cast<__m512i>(parts[part + 1]),
                                        index);
      };
      const auto half = [&](int part) {
        return _mm512_mask_blend_epi8(
            has_bit(6), _mm512_mask_blend_epi8(has_bit(5), find(part), find(part + 2)),
            _mm512_mask_blend_epi8(has_bit(5), find(part + 4), find(part + 6)));
      };
      _mm512_storeu_si512(to, _mm512_mask_blend_epi8(has_bit(7), half(0), half(8)));
    }
    Portable<Family>::look_up(from, count, table, to);
  }

  static constexpr bool has_short_sums = true;
  static UInt16s dot_pairs(Int32s a, Int32s b) {
    return std::bit_cast<UInt16s>(
        _mm512_maddubs_epi16(std::bit_cast<__m512i>(a), std::bit_cast<__m512i>(b)));
  }
  static bool any_top_bit(UInt16s x) {
    return _mm512_movepi16_mask(std::bit_cast<__m512i>(x)) != 0;
  }
  static Int32s load_as_shorts(const void* from) {
    return std::bit_cast<Int32s>(_mm512_cvtepi8_epi16(_mm256_loadu_epi8(from)));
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
