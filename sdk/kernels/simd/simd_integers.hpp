// Vectors of 32-bit integers, as wide as simd::Floats. Eigen has nothing for these, so they are the
// compiler's vector types. What needs a processor's own instructions is in instruction_sets.hpp.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "onnxconv/runtime/simd.hpp"

namespace onnxconv::simd {

using Int32s = int32_t __attribute__((vector_size(sizeof(Floats))));
using UInt32s = uint32_t __attribute__((vector_size(sizeof(Floats))));
using Int16s = int16_t __attribute__((vector_size(sizeof(Floats))));
using UInt16s = uint16_t __attribute__((vector_size(sizeof(Floats))));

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

inline Int32s wrapping_sum(Int32s a, Int32s b) {
  return std::bit_cast<Int32s>(std::bit_cast<UInt32s>(a) + std::bit_cast<UInt32s>(b));
}

/// Shifts zeros in from the top.
inline Int32s shift_down(Int32s x, int bits) {
  return std::bit_cast<Int32s>(std::bit_cast<UInt32s>(x) >> bits);
}

inline Floats to_floats(Int32s x) {
  using Lanes = float __attribute__((vector_size(sizeof(Floats))));
  return std::bit_cast<Floats>(__builtin_convertvector(x, Lanes));
}

/// For whole numbers within the range of int32_t.
inline Int32s to_integers(Floats x) {
  using Lanes = float __attribute__((vector_size(sizeof(Floats))));
  return __builtin_convertvector(std::bit_cast<Lanes>(x), Int32s);
}

/// The nearest integers, with halves going to the even one, for numbers below 2^22 in size,
/// plus `origin`.
inline Int32s round_to_integers(Floats x, int32_t origin = 0) {
  constexpr float offset = 0x1.8p23F;
  const auto bits = std::bit_cast<UInt32s>(x + offset);
  return std::bit_cast<Int32s>(bits +
                               static_cast<uint32_t>(origin - std::bit_cast<int32_t>(offset)));
}

/// The entries of a table that the lowest four bits of each lane name.
inline Floats look_up(const std::array<float, 16>& table, Int32s codes) {
#if defined(__AVX512F__)
  return Floats(
      _mm512_permutexvar_ps(std::bit_cast<__m512i>(codes), Floats::load(table.data()).lanes));
#elif defined(__AVX2__)
  const auto half = [&](int first) {
    return _mm256_permutevar8x32_ps(Floats::load(&table[first]).lanes,
                                    std::bit_cast<__m256i>(codes));
  };
  return Floats(_mm256_blendv_ps(half(0), half(8),
                                 std::bit_cast<__m256>(std::bit_cast<UInt32s>(codes) << 28)));
#else
  std::array<float, Floats::size> found;
  for (int i = 0; i < Floats::size; ++i) {
    found[i] = table[codes[i] & 15];
  }
  return Floats::load(found.data());
#endif
}

/// Left to itself, GCC loads and multiplies integers far ahead, and runs out of registers.
inline void keep_order() { asm volatile("" ::: "memory"); }
template <class Vector>
void keep_in_register([[maybe_unused]] Vector& sum) {
#if defined(__AVX2__)
  asm volatile("" : "+v"(sum));
#endif
}

/// Calls `body(i)` for each i below Count, without a loop, so that arrays stay in registers.
template <int Count, class Body>
[[gnu::always_inline]] inline void unrolled(const Body& body) {
#pragma GCC unroll 32
  for (int i = 0; i < Count; ++i) {
    body(i);
  }
}

}  // namespace onnxconv::simd
