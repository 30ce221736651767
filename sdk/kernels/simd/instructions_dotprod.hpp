// AArch64 with an instruction for dot products of signed bytes.
#pragma once

#include "onnxconv/kernels/instructions_neon.hpp"

#if defined(ONNXCONV_NEON) && defined(__ARM_FEATURE_DOTPROD)
namespace onnxconv::simd {

template <class Family>
struct Dotprod : Neon<Family> {
  using Neon<Family>::add_dots;
  static Int32s add_dots(Int32s sums, Int32s a, Int32s b) {
    return vdotq_s32(sums, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
  }

  /// Multiplying by a lane saves the instruction that would repeat it. A float is loaded there.
  struct FirstLane {
    float word;
  };
  static FirstLane repeated_quads(Int32s words) {
    return {std::bit_cast<float>(int32_t{words[0]})};
  }
  static Int32s add_dots(Int32s sums, Int32s a, FirstLane b) {
    asm("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(a), "w"(b.word));
    return sums;
  }

  static constexpr int rows = rows_by_lanes;
  static constexpr int vectors = 4;

  [[gnu::always_inline]] static void add_run(auto& tile, auto& at) {
    add_run_by_lanes<Family>(tile, at);
  }

  template <int Lane>
  static Int32s add_lane(Int32s sums, NeonWords left, NeonWords right) {
    asm volatile("sdot %0.4s, %1.16b, %2.4b[%3]" : "+w"(sums) : "w"(right), "w"(left), "i"(Lane));
    return sums;
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Dotprod
#endif
