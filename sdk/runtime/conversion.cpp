#include "onnxconv/runtime/conversion.hpp"

#include <bit>

#if defined(__F16C__)
#include "onnxconv/runtime/intrinsics.hpp"
#endif

#include "onnxconv/runtime/linkage.hpp"

namespace onnxconv {
namespace {

// The functions of one number here have no branch, so that the compiler vectorises them.
using detail::pick;

constexpr uint32_t infinity_bits = 0x7f800000;
// The difference between the biases of the two exponents, where a float has its exponent.
constexpr uint32_t rebias = (127 - 15) << 23;

float from_float16(Float16 half) {
  const uint32_t code = half.bits & 0x7fffU;
  const uint32_t normal = (code << 13) + pick(code >= 0x7c00, 2 * rebias, rebias);
  const auto tiny = std::bit_cast<uint32_t>(static_cast<float>(half.bits & 0x3ff) * 0x1p-24F);
  return std::bit_cast<float>(pick(code < 0x400, tiny, normal) | (half.bits & 0x8000U) << 16);
}

// Drops so many low bits, and rounds to even.
template <int Count>
uint32_t shift_rounding(uint32_t bits) {
  return (bits + ((1U << (Count - 1)) - 1) + ((bits >> Count) & 1)) >> Count;
}

Float16 to_float16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  const uint32_t size = bits & 0x7fffffff;
  const uint32_t normal = std::min(shift_rounding<13>(size - rebias), uint32_t{0x7c00});
  // The last place of a half is that of the smallest float16, so the sum does the rounding.
  const uint32_t tiny =
      std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t finite = pick(size < std::bit_cast<uint32_t>(0x1p-14F), tiny, normal);
  const uint32_t code = pick<uint32_t>(size > infinity_bits, 0x7fff, finite);
  return Float16::from_bits(static_cast<uint16_t>(code | (bits >> 16 & 0x8000)));
}

BFloat16 to_bfloat16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  const bool is_nan = (bits & 0x7fffffff) > infinity_bits;
  const auto code = pick<uint32_t>(is_nan, bits >> 16 | 0x7fff, shift_rounding<16>(bits));
  return BFloat16::from_bits(static_cast<uint16_t>(code));
}

}  // namespace

ONNXCONV_SHARED void convert_run(const Float16* from, float* to, int64_t count) {
#if defined(__AVX512F__) && defined(__F16C__)
  for (; count >= 16; from += 16, to += 16, count -= 16) {
    const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    _mm512_storeu_ps(to, _mm512_maskz_cvtph_ps(0xffff, halves));
  }
#endif
#if defined(__F16C__)
#pragma GCC unroll 4
  for (; count >= 8; from += 8, to += 8, count -= 8) {
    _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  }
#endif
  for (int64_t i = 0; i < count; ++i) {
    to[i] = from_float16(from[i]);
  }
}

ONNXCONV_SHARED void convert_run(const float* from, Float16* to, int64_t count) {
#if defined(__F16C__)
#pragma GCC unroll 4
  for (; count >= 8; from += 8, to += 8, count -= 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), halves);
  }
#endif
  for (int64_t i = 0; i < count; ++i) {
    to[i].bits = to_float16(from[i]).bits;
  }
}

ONNXCONV_SHARED void convert_run(const BFloat16* from, float* to, int64_t count) {
  std::copy_n(from, count, to);
}

ONNXCONV_SHARED void convert_run(const float* from, BFloat16* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    to[i].bits = to_bfloat16(from[i]).bits;
  }
}

}  // namespace onnxconv
