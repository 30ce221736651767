// The windows of a few neighbouring pixels in a depthwise convolution, for one vector of channels.
#pragma once

#include <array>

#include "onnxconv/kernels/conv_axis.hpp"
#include "onnxconv/runtime/simd.hpp"

namespace onnxconv::depthwise {

/// Divides the usual widths, 7 times a power of two, and leaves registers for a row of 7 taps.
inline constexpr int pixels = 7;
using Sums = std::array<simd::Floats, pixels>;

/// Adds one row of the windows, and loads each input once. `tap(i)` gives a weight, and
/// `input(offset, use)` calls `use` with a pixel, unless that lies in the padding.
template <int Kernel, int Stride, class Tap, class Input>
[[gnu::always_inline]] inline void add_row(Sums& sums, const Tap& tap, const Input& input) {
  std::array<simd::Floats, Kernel> taps;
#pragma GCC unroll 32
  for (int i = 0; i < Kernel; ++i) {
    taps[i] = tap(i);
  }
#pragma GCC unroll 32
  for (int offset = 0; offset < (pixels - 1) * Stride + Kernel; ++offset) {
    input(offset, [&](simd::Floats x) __attribute__((always_inline)) {
#pragma GCC unroll 32
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const int i = offset - pixel * Stride;
        if (i >= 0 && i < Kernel) sums[pixel] = multiply_add(x, taps[i], sums[pixel]);
      }
    });
  }
}

/// Gives `choose<Kernel, Stride>()` for the common windows, and `otherwise` for the rest.
template <class Choose, class Result>
Result for_window(const ConvAxis& width, const Choose& choose, Result otherwise) {
  if (width.dilation == 1 && width.stride == 1) {
    if (width.kernel == 3) return choose.template operator()<3, 1>();
    if (width.kernel == 5) return choose.template operator()<5, 1>();
    if (width.kernel == 7) return choose.template operator()<7, 1>();
  } else if (width.dilation == 1 && width.stride == 2) {
    if (width.kernel == 3) return choose.template operator()<3, 2>();
    if (width.kernel == 5) return choose.template operator()<5, 2>();
  }
  return otherwise;
}

}  // namespace onnxconv::depthwise
