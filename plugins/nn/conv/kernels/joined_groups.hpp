// Joined groups have zeros for weights between them, and a zero times a NaN or an infinity is a
// NaN. So an input that holds one takes a slower way, which leaves those weights out.
#pragma once

#include <atomic>

#include "onnxconv/kernels/conv_image.hpp"
#include "onnxconv/kernels/layer.hpp"
#include "onnxconv/kernels/sliding_windows.hpp"

namespace onnxconv {

inline bool all_finite(Context& ctx, const View<float>& x) {
  using simd::Floats;
  constexpr int64_t stride = 4 * Floats::size;
  std::atomic<bool> finite = true;
  ctx.parallel_for(x.size(), 0.05, [&](int64_t begin, int64_t end) {
    // 0 for a finite number, and otherwise a NaN.
    const auto gap = [&](int64_t offset, int64_t lanes = Floats::size) {
      return Floats::load(x.data() + offset, lanes) * 0.0F;
    };
    Floats sum = 0.0F;
    for (; begin + stride <= end; begin += stride) {
      sum = sum + ((gap(begin) + gap(begin + Floats::size)) +
                   (gap(begin + 2 * Floats::size) + gap(begin + 3 * Floats::size)));
    }
    for (; begin < end; begin += Floats::size) {
      sum = sum + gap(begin, min_dim(Floats::size, end - begin));
    }
    if (simd::any(sum != 0.0F)) finite.store(false, std::memory_order_relaxed);
  });
  return finite.load(std::memory_order_relaxed);
}

/// Convolves with `groups` packed groups, each of one panel and `joined` groups of the model.
inline Tensor<float> convolve_on_diagonal(Context& ctx, const ConvImage& image,
                                          const float* weights, int64_t groups,
                                          const ConvLayerOptions& options) {
  const SlidingWindows windows = image.windows();
  const int64_t taps = windows.kernel().product();
  const int64_t depth = image.inputs / groups;
  const int64_t columns = image.outputs / groups;
  const int64_t inputs = depth / options.joined;
  const auto sum_window = [&](int64_t window, std::span<float> sums) {
    for (int64_t output = 0; float& sum : sums) {
      const int64_t group = output / columns;
      const int64_t column = output++ % columns;
      const int64_t first = column * options.joined / columns * inputs;
      sum = 0;
      windows.visit_taps(window, windows.rank, [&](int64_t tap, int64_t pixel) {
        const float* x = image.x + pixel * image.inputs + group * depth + first;
        for (int64_t k = 0; k < inputs; ++k) {
          sum += x[k] * weights[((group * taps + tap) * depth + first + k) * panel_width + column];
        }
      });
    }
  };
  return compute_layer(ctx, image.result,
                       {options.bias, options.residual, options.clamp, options.activation},
                       static_cast<double>(image.outputs * taps * inputs), sum_window);
}

}  // namespace onnxconv
