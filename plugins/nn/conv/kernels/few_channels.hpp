// A depthwise convolution of so few channels that they would leave most of a vector empty, such as
// a blur of a picture or a filter on sound. Here a vector holds several neighbouring pixels.
#pragma once

#include <algorithm>
#include <array>

#include "onnxconv/kernels/conv_image.hpp"
#include "onnxconv/kernels/framed_windows.hpp"

namespace onnxconv {

inline bool has_few_channels(const ConvImage& image) {
  // With a stride, the pixels in between are computed too.
  return 2 * image.inputs * image.width.stride <= simd::Floats::size;
}

/// The weights are [taps][channels].
inline void convolve_few_channels(Context& ctx, const ConvImage& image, const float* weights,
                                  const Epilogue& epilogue) {
  using simd::Floats;
  constexpr int vectors = 8;
  const int64_t channels = image.inputs;
  const int64_t stride = image.width.stride;
  // The results that one vector gives, and the floats from it to the next.
  const int64_t pixels = Floats::size / (channels * stride);
  const int64_t step = pixels * channels * stride;
  FramedWindows windows{{image.height, image.width}, image.batch, channels, true};
  const Tensor<float> frame = windows.frame(ctx, image.x, (vectors + 1) * Floats::size);
  windows.windows.axes[1].output = 1;
  const Tensor<int64_t> rows = windows.corners(ctx);
  const Tensor<int64_t> taps = windows.runs(ctx);
  // A vector for each tap, and one for the bias.
  const Tensor<float> table = ctx.allocate<float>({taps.size() + 1, Floats::size});
  for (int64_t lane = 0; lane < Floats::size; ++lane) {
    for (int64_t tap = 0, channel = lane % channels; tap <= taps.size(); ++tap) {
      const float* const from = tap < taps.size() ? weights + tap * channels : epilogue.bias;
      table[tap * Floats::size + lane] = from != nullptr ? from[channel] : 0;
    }
  }
  const int64_t pieces = ceil_div(image.width.output, vectors * pixels);
  const auto convolve = [&](int64_t begin, int64_t end) __attribute__((flatten)) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t column = i % pieces * vectors * pixels;
      const float* const x = frame.data() + rows[i / pieces] + column * stride * channels;
      Tile<1, vectors> tile;
      const float* weight = table.data();
      for (const int64_t tap : taps) {
        tile.for_each([&](Floats& sum, int, int v) {
          sum = multiply_add(Floats::load(x + tap + v * step), Floats::load(weight), sum);
        });
        weight += Floats::size;
      }
      std::array<float, size_t{vectors + 1} * Floats::size> sums;
      tile.for_each(
          [&](Floats sum, int, int v) { (sum + Floats::load(weight)).store(&sums[v * step]); });
      const int64_t count = min_dim(vectors * pixels, image.width.output - column);
      for (int64_t pixel = 1; stride > 1 && pixel < count; ++pixel) {
        std::copy_n(&sums[pixel * stride * channels], channels, &sums[pixel * channels]);
      }
      const int64_t offset = (i / pieces * image.width.output + column) * channels;
      for (int64_t j = 0; j < count * channels; j += Floats::size) {
        const int64_t lanes = min_dim(Floats::size, count * channels - j);
        epilogue.store(Floats::load(&sums[j], lanes), offset + j, lanes);
      }
      epilogue.activation(epilogue.y + offset, count, channels, channels);
    }
  };
  ctx.parallel_for(rows.size() * pieces, 2.0 * static_cast<double>(taps.size()), convolve);
}

}  // namespace onnxconv
