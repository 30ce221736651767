// What every x86-64 processor has.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"

#if defined(__SSE2__) && !defined(__AVX__)
namespace onnxconv::simd {

template <class Family>
struct Sse2 : Portable<Family> {
  static Int32s dot_halves(Int32s a, Int32s b) {
    return std::bit_cast<Int32s>(
        _mm_madd_epi16(std::bit_cast<__m128i>(a), std::bit_cast<__m128i>(b)));
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Sse2
#endif
