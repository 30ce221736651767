// Vectors run along the channels. A few neighbouring pixels are summed together, so that each input
// is loaded once for all the windows that hold it.
#include "onnxconv/kernels/depthwise_conv.hpp"

#include <algorithm>
#include <array>

namespace onnxconv {
namespace {

using simd::Floats;

// Divides the usual widths, 7 times a power of two, and leaves registers for a row of 7 taps.
constexpr int pixels = 7;
using Sums = std::array<Floats, pixels>;

// One row of the windows of neighbouring pixels, for one vector of channels.
struct WindowRow {
  const float* x;
  const float* taps;
  int64_t channels;
  int64_t lanes;
  int64_t first_column;
  const ConvAxis& width;

  Floats tap(int64_t i) const { return Floats::load(taps + i * channels, lanes); }
  Floats input(int64_t column) const { return Floats::load(x + column * channels, lanes); }
};

template <int Kernel, int Stride, bool Inside>
struct FixedWindow {
  static void add(const WindowRow& row, Sums& sums) {
    std::array<Floats, Kernel> taps;
#pragma GCC unroll 32
    for (int i = 0; i < Kernel; ++i) {
      taps[i] = row.tap(i);
    }
#pragma GCC unroll 32
    for (int offset = 0; offset < (pixels - 1) * Stride + Kernel; ++offset) {
      if (!Inside && !row.width.contains(row.first_column + offset)) continue;
      const Floats input = row.input(row.first_column + offset);
#pragma GCC unroll 32
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const int i = offset - pixel * Stride;
        if (i >= 0 && i < Kernel) sums[pixel] = multiply_add(input, taps[i], sums[pixel]);
      }
    }
  }
};

struct AnyWindow {
  static void add(const WindowRow& row, Sums& sums) {
    for (int64_t i = 0; i < row.width.kernel; ++i) {
      const Floats tap = row.tap(i);
      int64_t column = row.first_column + i * row.width.dilation;
#pragma GCC unroll 32
      for (int pixel = 0; pixel < pixels; ++pixel, column += row.width.stride) {
        if (!row.width.contains(column)) continue;
        sums[pixel] = multiply_add(row.input(column), tap, sums[pixel]);
      }
    }
  }
};

struct Layer {
  const ConvImage& image;
  const float* weights;
  const Epilogue& epilogue;
};

struct Place {
  int64_t image;
  int64_t row;
  int64_t column;
};

// Computes the channels in [begin, end) of up to `pixels` pixels, `lanes` channels at a time.
template <class Window, bool Whole>
[[gnu::flatten]] void convolve_pixels(const Layer& layer, Place place, int64_t begin, int64_t end) {
  const ConvAxis height = layer.image.height;
  const ConvAxis width = layer.image.width;
  const Epilogue epilogue = layer.epilogue;
  const int64_t channels = layer.image.inputs;
  const int64_t lanes = Whole ? Floats::size : end - begin;
  const int64_t count = width.output - place.column;
  const int64_t offset = layer.image.result_offset(place.image, place.row, place.column);
  const float* x = layer.image.pixel(place.image, 0, 0);
  for (int64_t channel = begin; channel < end; channel += Floats::size) {
    Sums sums;
    const Floats bias = epilogue.load_bias(channel, lanes);
#pragma GCC unroll 32
    for (Floats& sum : sums) {
      sum = bias;
    }
    for (int64_t i = 0; i < height.kernel; ++i) {
      const int64_t row = height.source(place.row, i);
      if (!height.contains(row)) continue;
      Window::add({x + row * width.input * channels + channel,
                   layer.weights + i * width.kernel * channels + channel, channels, lanes,
                   width.source(place.column, 0), width},
                  sums);
    }
#pragma GCC unroll 32
    for (int pixel = 0; pixel < pixels; ++pixel) {
      if (pixel < count) epilogue.store(sums[pixel], offset + pixel * channels + channel, lanes);
    }
  }
}

template <class Inner, class Edge>
void convolve_row(const Layer& layer, int64_t image, int64_t row) {
  const ConvAxis& width = layer.image.width;
  const int64_t channels = layer.image.inputs;
  const int64_t whole = channels / Floats::size * Floats::size;
  for (int64_t column = 0; column < width.output; column += pixels) {
    const Place place{image, row, column};
    const bool inside = width.source(column, 0) >= 0 &&
                        width.source(column + pixels - 1, width.kernel - 1) < width.input;
    (inside ? convolve_pixels<Inner, true> : convolve_pixels<Edge, true>)(layer, place, 0, whole);
    if (whole < channels) convolve_pixels<Edge, false>(layer, place, whole, channels);
    const int64_t count = std::min<int64_t>(pixels, width.output - column);
    float* y = layer.epilogue.y + layer.image.result_offset(image, row, column);
    layer.epilogue.activation(y, 1, count * channels, 0);
  }
}

template <int Kernel, int Stride>
constexpr auto fixed_row =
    convolve_row<FixedWindow<Kernel, Stride, true>, FixedWindow<Kernel, Stride, false>>;

auto row_function(const ConvAxis& width) {
  if (width.dilation == 1 && width.stride == 1) {
    if (width.kernel == 3) return fixed_row<3, 1>;
    if (width.kernel == 5) return fixed_row<5, 1>;
    if (width.kernel == 7) return fixed_row<7, 1>;
  } else if (width.dilation == 1 && width.stride == 2) {
    if (width.kernel == 3) return fixed_row<3, 2>;
    if (width.kernel == 5) return fixed_row<5, 2>;
  }
  return convolve_row<AnyWindow, AnyWindow>;
}

}  // namespace

Tensor<float> depthwise_conv(Context& ctx, View<float> x, const View<float>& weights,
                             const ConvLayerOptions& options) {
  const int64_t channels = weights.dim(-1);
  if (x.dim(-1) != channels) {
    fail("cannot convolve ", x.shape(), ", channels last, with weights ", weights.shape());
  }
  const ConvImage image(x, weights.shape().slice(0, weights.rank() - 1), channels, options);
  LayerResult result(ctx, image.result, options);
  if (result.empty()) return result.finish(ctx);
  const Layer layer{image, weights.data(), result.epilogue()};
  const auto convolve = row_function(image.width);
  const int64_t rows = image.height.output;
  const double cost = 0.02 * static_cast<double>(image.width.output * weights.size());
  ctx.parallel_for(image.batch * rows, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      convolve(layer, i / rows, i % rows);
    }
  });
  return result.finish(ctx);
}

}  // namespace onnxconv
