// x86 with vectors of 256 bits.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"

#if defined(__AVX2__) && !defined(__AVX512F__)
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

  static void store_codes(Int32s first, Int32s second, uint8_t flip, uint8_t* to) {
    const __m256i shorts =
        _mm256_packus_epi32(std::bit_cast<__m256i>(first), std::bit_cast<__m256i>(second));
    const __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(shorts), _mm256_extracti128_si256(shorts, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                     _mm_shuffle_epi32(bytes, 0xd8) ^ _mm_set1_epi8(static_cast<char>(flip)));
  }

  static void store_saturated(const std::array<Int32s, 4>& codes, uint8_t flip, uint8_t* to) {
    const auto shorts = [&](size_t i) {
      return _mm256_packs_epi32(std::bit_cast<__m256i>(codes[i]),
                                std::bit_cast<__m256i>(codes[i + 1]));
    };
    const __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(shorts(0), shorts(2)),
                                                      _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        bytes ^ _mm256_set1_epi8(static_cast<char>(flip)));
  }

  // A shuffle looks in 16 entries, and gives zero for an index with its top bit set. An index that
  // falls by 16 at a time thus meets all the parts up to its own, whose differences sum to that.
  static void look_up(const uint8_t* from, int64_t count, const uint8_t* table, uint8_t* to) {
    std::array<Int32s, 16> parts;
    for (int i = 0; i < 16; ++i) {
      const auto* part = reinterpret_cast<const __m128i*>(table) + i;
      const __m128i before = i % 8 == 0 ? _mm_setzero_si128() : _mm_loadu_si128(part - 1);
      parts[i] = std::bit_cast<Int32s>(_mm256_broadcastsi128_si256(_mm_loadu_si128(part) ^ before));
    }
    for (; count >= 32; count -= 32, from += 32, to += 32) {
      const auto codes = std::bit_cast<__m256i>(load_words(from));
      __m256i index = codes & _mm256_set1_epi8(0x7f);
      __m256i low = _mm256_setzero_si256();
      __m256i high = low;
      unrolled<8>([&](int i) {
        low ^= _mm256_shuffle_epi8(std::bit_cast<__m256i>(parts[i]), index);
        high ^= _mm256_shuffle_epi8(std::bit_cast<__m256i>(parts[i + 8]), index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
      });
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_blendv_epi8(low, high, codes));
    }
    Portable<Family>::look_up(from, count, table, to);
  }

  static constexpr bool has_short_sums = true;
  static UInt16s dot_pairs(Int32s a, Int32s b) {
    return std::bit_cast<UInt16s>(
        _mm256_maddubs_epi16(std::bit_cast<__m256i>(a), std::bit_cast<__m256i>(b)));
  }
  static bool any_top_bit(UInt16s x) {
    return (_mm256_movemask_epi8(std::bit_cast<__m256i>(x)) & 0xaaaaaaaaU) != 0;
  }
  static Int32s load_as_shorts(const void* from) {
    return std::bit_cast<Int32s>(
        _mm256_cvtepi8_epi16(_mm_loadu_si128(static_cast<const __m128i*>(from))));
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
