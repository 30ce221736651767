// Vectors of 32-bit integers, as wide as simd::Floats, and dot products of the bytes in their
// lanes. Eigen has nothing for these. The compiler's vector types are the portable path.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "onnxconv/runtime/numbers.hpp"
#include "onnxconv/runtime/simd.hpp"

#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define ONNXCONV_INTEGER_BITS 512
#elif defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
#define ONNXCONV_INTEGER_BITS 256
#elif defined(EIGEN_VECTORIZE_SSE2) && !defined(EIGEN_VECTORIZE_AVX)
#define ONNXCONV_INTEGER_BITS 128
#else
#define ONNXCONV_INTEGER_BITS 0
#endif

namespace onnxconv::simd {

using Int32s = int32_t __attribute__((vector_size(sizeof(Floats))));
using UInt32s = uint32_t __attribute__((vector_size(sizeof(Floats))));

/// A whole vector's bytes, at any alignment.
inline Int32s load_words(const void* from) {
  Int32s words;
  std::memcpy(&words, from, sizeof(words));
  return words;
}

/// The same four bytes in every lane.
inline Int32s repeat_word(const void* from) {
  int32_t word = 0;
  std::memcpy(&word, from, sizeof(word));
  return Int32s{} + word;
}

/// Shifts zeros in from the top.
inline Int32s shift_down(Int32s x, int bits) {
  return std::bit_cast<Int32s>(std::bit_cast<UInt32s>(x) >> bits);
}

inline Floats to_floats(Int32s x) {
  using Lanes = float __attribute__((vector_size(sizeof(Floats))));
  return std::bit_cast<Floats>(__builtin_convertvector(x, Lanes));
}

/// The nearest integers, with halves going to the even one, for numbers below 2^22 in size.
inline Int32s round_to_integers(Floats x) {
  constexpr float offset = 0x1.8p23F;
  const auto bits = std::bit_cast<UInt32s>(x + offset);
  return std::bit_cast<Int32s>(bits - std::bit_cast<uint32_t>(offset));
}

/// One element of 8 or 16 bits for each lane.
template <class T>
Int32s widen(const T* from) {
#if ONNXCONV_INTEGER_BITS == 512
  if constexpr (sizeof(T) == 2) {
    return std::bit_cast<Int32s>(_mm512_cvtepu16_epi32(_mm256_loadu_epi16(from)));
  } else {
    const __m128i bytes = _mm_loadu_epi8(from);
    return std::bit_cast<Int32s>(std::is_signed_v<T> ? _mm512_cvtepi8_epi32(bytes)
                                                     : _mm512_cvtepu8_epi32(bytes));
  }
#elif ONNXCONV_INTEGER_BITS == 256
  const auto* source = reinterpret_cast<const __m128i*>(from);
  if constexpr (sizeof(T) == 2) {
    return std::bit_cast<Int32s>(_mm256_cvtepu16_epi32(_mm_loadu_si128(source)));
  } else {
    const __m128i bytes = _mm_loadl_epi64(source);
    return std::bit_cast<Int32s>(std::is_signed_v<T> ? _mm256_cvtepi8_epi32(bytes)
                                                     : _mm256_cvtepu8_epi32(bytes));
  }
#else
  Int32s lanes{};
  for (int i = 0; i < Floats::size; ++i) {
    lanes[i] = std::bit_cast<std::conditional_t<sizeof(T) == 2, uint16_t, T>>(from[i]);
  }
  return lanes;
#endif
}

/// The same for only `count` lanes. The others are zero.
template <class T>
Int32s widen(const T* from, int64_t count) {
  if (count == Floats::size) return widen(from);
  std::array<T, Floats::size> padded{};
  std::copy_n(from, std::min<int64_t>(count, Floats::size), padded.begin());
  return widen(padded.data());
}

/// Writes the low bytes of the first `count` lanes.
inline void store_bytes(Int32s x, void* to, int64_t count = Floats::size) {
#if ONNXCONV_INTEGER_BITS == 512
  const __m128i bytes = _mm512_cvtepi32_epi8(std::bit_cast<__m512i>(x));
  if (count == Floats::size) return _mm_storeu_epi8(to, bytes);
  _mm_mask_storeu_epi8(to, static_cast<__mmask16>((1U << count) - 1), bytes);
#else
#if ONNXCONV_INTEGER_BITS == 256
  if (count == Floats::size) {
    const auto low = std::bit_cast<__m256i>(x & 0xff);
    const __m128i shorts =
        _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    return _mm_storel_epi64(static_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
  }
#endif
  for (int i = 0; i < Floats::size && i < count; ++i) {
    static_cast<uint8_t*>(to)[i] = static_cast<uint8_t>(x[i]);
  }
#endif
}

/// A vector of floats from as many elements of a narrower type.
inline Floats load_floats(const float* from) { return Floats::load(from); }
inline Floats load_floats(const uint8_t* from) { return to_floats(widen(from)); }
inline Floats load_floats(const BFloat16* from) {
  return std::bit_cast<Floats>(std::bit_cast<UInt32s>(widen(from)) << 16);
}
inline Floats load_floats(const Float16* from) {
#if ONNXCONV_INTEGER_BITS == 512
  return Floats(_mm512_cvtph_ps(_mm256_loadu_epi16(from)));
#elif ONNXCONV_INTEGER_BITS == 256 && defined(__F16C__)
  return Floats(_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
#else
  std::array<float, Floats::size> wide;
  std::copy_n(from, Floats::size, wide.begin());
  return Floats::load(wide.data());
#endif
}

/// In each lane, the dot product of the two signed 16-bit halves of `a` with those of `b`.
inline Int32s dot_halves(Int32s a, Int32s b) {
#if ONNXCONV_INTEGER_BITS == 512
  return std::bit_cast<Int32s>(
      _mm512_madd_epi16(std::bit_cast<__m512i>(a), std::bit_cast<__m512i>(b)));
#elif ONNXCONV_INTEGER_BITS == 256
  return std::bit_cast<Int32s>(
      _mm256_madd_epi16(std::bit_cast<__m256i>(a), std::bit_cast<__m256i>(b)));
#elif ONNXCONV_INTEGER_BITS == 128
  return std::bit_cast<Int32s>(
      _mm_madd_epi16(std::bit_cast<__m128i>(a), std::bit_cast<__m128i>(b)));
#else
  return ((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
}

#if (ONNXCONV_INTEGER_BITS == 512 && defined(__AVX512VNNI__)) || \
    (ONNXCONV_INTEGER_BITS == 256 && defined(__AVXVNNI__))

/// Four bytes in each lane, ready for add_dots.
template <class Byte>
struct Quads {
  Int32s bytes;

  Quads() = default;
  explicit Quads(Int32s words) : bytes(words) {}
};

/// Adds to each lane the dot product of its four bytes in `a` and in `b`, exactly.
inline Int32s add_dots(Int32s sums, Quads<uint8_t> a, Quads<int8_t> b) {
  // Given the intrinsic, GCC copies each sum to another register and back.
#if ONNXCONV_INTEGER_BITS == 512
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a.bytes), "v"(b.bytes));
#else
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a.bytes), "x"(b.bytes));
#endif
  return sums;
}

#else

// The bytes are spread to 16 bits, since x86's older instruction for products of bytes saturates.
template <class Byte>
struct Quads {
  Int32s even;
  Int32s odd;

  Quads() = default;
  explicit Quads(Int32s words) {
    using Signed = int16_t __attribute__((vector_size(sizeof(Floats))));
    using Unsigned = uint16_t __attribute__((vector_size(sizeof(Floats))));
    const auto halves = std::bit_cast<Unsigned>(words);
    if constexpr (std::is_signed_v<Byte>) {
      even = std::bit_cast<Int32s>(std::bit_cast<Signed>(halves << 8) >> 8);
      odd = std::bit_cast<Int32s>(std::bit_cast<Signed>(halves) >> 8);
    } else {
      even = words & 0x00ff00ff;
      odd = std::bit_cast<Int32s>(halves >> 8);
    }
  }
};

inline Int32s add_dots(Int32s sums, const Quads<uint8_t>& a, const Quads<int8_t>& b) {
  return sums + (dot_halves(a.even, b.even) + dot_halves(a.odd, b.odd));
}

#endif

/// Calls `body(i)` for each i below Count, without a loop, so that arrays stay in registers.
template <int Count, class Body>
[[gnu::always_inline]] inline void unrolled(const Body& body) {
#pragma GCC unroll 32
  for (int i = 0; i < Count; ++i) {
    body(i);
  }
}

/// Asks the cache for the byte `offset` past `data`, which need not exist.
[[gnu::always_inline]] inline void prefetch_bytes(const void* data, int64_t offset) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(data) + static_cast<uintptr_t>(offset);
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace onnxconv::simd
