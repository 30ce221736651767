// AVX2 or AVX-512 with an instruction for dot products of bytes.
#pragma once

#include "onnxconv/kernels/instructions_avx2.hpp"
#include "onnxconv/kernels/instructions_avx512.hpp"

#if defined(__AVX512F__) ? defined(__AVX512VNNI__) : defined(__AVXVNNI__) && defined(__AVX2__)
namespace onnxconv::simd {

template <class Family>
struct Vnni : ONNXCONV_INSTRUCTIONS<Family> {
  static constexpr bool has_short_sums = false;
  static constexpr int rows = 6;

  template <int Bits>
  static Int32s unsigned_quads(Int32s words) {
    return words;
  }
  static Int32s signed_quads(Int32s words) { return words; }

  static Int32s add_dots(Int32s sums, Int32s a, Int32s b) {
    // Given the intrinsic, GCC copies each sum to another register and back.
#if defined(__AVX512F__)
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b));
#endif
    return sums;
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Vnni
#endif
