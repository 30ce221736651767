// AArch64 with dot products of unsigned by signed bytes. Its matrix instructions are not used: they
// want eight bytes of a column together, and the weights have four.
#pragma once

#include "onnxconv/kernels/instructions_dotprod.hpp"

#if defined(ONNXCONV_NEON) && defined(__ARM_FEATURE_DOTPROD) && defined(__ARM_FEATURE_MATMUL_INT8)
namespace onnxconv::simd {

template <class Family>
struct I8mm : Dotprod<Family> {
  template <int Bits>
  static Int32s unsigned_quads(Int32s words) {
    return words;
  }

  static Int32s add_dots(Int32s sums, Int32s a, Int32s b) {
    return vusdotq_s32(sums, vreinterpretq_u8_s32(a), vreinterpretq_s8_s32(b));
  }
  static Int32s add_dots(Int32s sums, Int32s a, typename Dotprod<Family>::FirstLane b) {
    asm("usdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(a), "w"(b.word));
    return sums;
  }

  using Left = uint8_t;

  template <int Lane>
  static Int32s add_lane(Int32s sums, NeonWords left, NeonWords right) {
    asm volatile("sudot %0.4s, %1.16b, %2.4b[%3]" : "+w"(sums) : "w"(right), "w"(left), "i"(Lane));
    return sums;
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS I8mm
#endif
