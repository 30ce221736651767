// Floats on AArch64, whose multiply-add takes one factor from a lane of a vector.
#pragma once

#include "onnxconv/kernels/floats_portable.hpp"
#include "onnxconv/kernels/neon_lanes.hpp"

#if defined(ONNXCONV_NEON)
namespace onnxconv {

struct NeonFloats : PortableFloats {
  static constexpr int rows = simd::rows_by_lanes;

  [[gnu::always_inline]] static void add_run(auto& tile, auto& at) {
    simd::add_run_by_lanes<NeonFloats>(tile, at);
  }

  template <int Lane>
  static simd::Floats add_lane(simd::Floats sums, simd::NeonWords left, simd::NeonWords right) {
    float32x4_t lanes = sums.lanes;
    asm volatile("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(lanes) : "w"(right), "w"(left), "i"(Lane));
    return simd::Floats(lanes);
  }
};

}  // namespace onnxconv

#undef ONNXCONV_FLOATS
#define ONNXCONV_FLOATS NeonFloats
#endif
