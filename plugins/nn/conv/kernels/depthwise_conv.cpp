// Vectors run along the channels. A few neighbouring pixels are summed together, so that each input
// is loaded once for all the windows that hold it.
#include "onnxconv/kernels/depthwise_conv.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "onnxconv/kernels/conv_frames.hpp"
#include "onnxconv/kernels/depthwise_window.hpp"
#include "onnxconv/kernels/few_channels.hpp"
#include "onnxconv/kernels/matrix_product.hpp"

namespace onnxconv {
namespace {

using depthwise::pixels;
using depthwise::Sums;
using simd::Floats;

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
    depthwise::add_row<Kernel, Stride>(
        sums, [&](int i) { return row.tap(i); },
        [&](int offset, const auto& use) __attribute__((always_inline)) {
          const int64_t column = row.first_column + offset;
          if (Inside || row.width.contains(column)) use(row.input(column));
        });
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

struct DepthwiseLayer {
  const ConvImage& image;
  const float* weights;
  const Epilogue& epilogue;
  // The input may be a ring of a few rows. This gives a row's place in it.
  int64_t row_mask = -1;

  bool in_ring() const { return row_mask != -1; }
};

struct Place {
  int64_t image;
  int64_t row;
  int64_t column;
};

// Computes the channels in [begin, end) of up to `pixels` pixels, `lanes` channels at a time.
template <class Window, bool Whole>
[[gnu::flatten]] void convolve_pixels(const DepthwiseLayer& layer, Place place, int64_t begin,
                                      int64_t end) {
  const ConvAxis height = layer.image.height;
  const ConvAxis width = layer.image.width;
  const Epilogue epilogue = layer.epilogue;
  const int64_t channels = layer.image.inputs;
  const int64_t lanes = Whole ? Floats::size : end - begin;
  const int64_t count = width.output - place.column;
  const int64_t offset = layer.image.result_offset(place.image, place.row, place.column);
  const float* x = layer.image.pixel(layer.in_ring() ? 0 : place.image, 0, 0);
  const int64_t row_mask = layer.row_mask;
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
      Window::add({x + (row & row_mask) * width.input * channels + channel,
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

// Computes a row from `place`, whose column is a multiple of `pixels`, up to the column `end`.
template <class Inner, class Edge>
void convolve_row(const DepthwiseLayer& layer, Place place, int64_t end) {
  const ConvAxis& width = layer.image.width;
  const int64_t channels = layer.image.inputs;
  const int64_t whole = channels / Floats::size * Floats::size;
  for (; place.column < end; place.column += pixels) {
    const int64_t column = place.column;
    const bool inside = width.source(column, 0) >= 0 &&
                        width.source(column + pixels - 1, width.kernel - 1) < width.input;
    (inside ? convolve_pixels<Inner, true> : convolve_pixels<Edge, true>)(layer, place, 0, whole);
    if (whole < channels) convolve_pixels<Edge, false>(layer, place, whole, channels);
    const int64_t count = std::min<int64_t>(pixels, width.output - column);
    float* y = layer.epilogue.y + layer.image.result_offset(place.image, place.row, column);
    layer.epilogue.activation(y, count, channels, channels);
  }
}

auto depthwise_function(const ConvAxis& width) {
  const auto fixed = []<int Kernel, int Stride>() {
    return &convolve_row<FixedWindow<Kernel, Stride, true>, FixedWindow<Kernel, Stride, false>>;
  };
  return depthwise::for_window(width, fixed, &convolve_row<AnyWindow, AnyWindow>);
}

ConvImage image_of(const float* x, const Shape& shape, const View<float>& weights,
                   const ConvLayerOptions& options) {
  return {x, shape, weights.shape().slice(0, weights.rank() - 1), weights.dim(-1), options};
}

double row_cost(const ConvImage& image) {
  const int64_t taps = image.height.kernel * image.width.kernel;
  return 0.02 * static_cast<double>(image.width.output * taps * image.inputs);
}

// Computes the result's rows in [begin, end), counted through the batch. `expansion` makes the
// first row of the input at the start of the ring.
void convolve_in_ring(const DepthwiseLayer& layer, const MatrixProduct& expansion, int64_t begin,
                      int64_t end) {
  const ConvAxis& height = layer.image.height;
  const auto convolve = depthwise_function(layer.image.width);
  MatrixProduct product = expansion;
  for (int64_t i = begin, next = 0; i < end; ++i) {
    const int64_t image = i / height.output;
    const int64_t row = i % height.output;
    const int64_t top = height.source(row, 0);
    next = max_dim(row == 0 ? 0 : next, top);
    for (; next < std::min(top + height.span(), height.input); ++next) {
      product.a = expansion.a + (image * height.input + next) * product.rows * product.a_stride;
      product.c.y = expansion.c.y + (next & layer.row_mask) * product.rows * product.c_stride;
      matrix_product(product);
    }
    convolve(layer, {image, row, 0}, layer.image.width.output);
  }
}

void convolve_in_rings(Context& ctx, const DepthwiseLayer& layer, MatrixProduct expansion) {
  const ConvImage& image = layer.image;
  const auto ring_rows = static_cast<int64_t>(std::bit_ceil<uint64_t>(image.height.span()));
  const int64_t room = ring_rows * image.width.input * image.inputs;
  const Tensor<float> rings = ctx.allocate<float>({ctx.threads(), room});
  expansion.rows = image.width.input;
  // Neighbouring bands both expand the rows that they share, so there are few bands.
  const int64_t rows = image.batch * image.height.output;
  const int64_t bands = std::clamp<int64_t>(rows / 14 / ctx.threads(), 1, 4) * ctx.threads();
  const double cost = row_cost(image) * static_cast<double>(ceil_div(rows, bands));
  ctx.parallel_for(bands, cost, [&](int64_t begin, int64_t end, int thread) {
    MatrixProduct product = expansion;
    ConvImage ring = image;
    ring.x = product.c.y = rings.data() + thread * room;
    convolve_in_ring({ring, layer.weights, layer.epilogue, ring_rows - 1}, product,
                     rows * begin / bands, rows * end / bands);
  });
}

bool rings_are_faster(const ConvImage& image, const View<float>& expansion, int threads) {
  // Each further thread expands some rows a second time.
  const int64_t twice = (threads - 1) * (image.height.span() - 1);
  constexpr int64_t cached_floats = 128 * 1024;
  const int64_t row = image.width.input * image.inputs;
  return image.batch * image.height.input * row > cached_floats &&
         8 * twice <= image.batch * image.height.input &&
         image.height.input > 2 * image.height.span() && image.width.input >= 4 * tile_rows &&
         expansion.size() < cached_floats / 2;
}

void depthwise_rows(Context& ctx, const DepthwiseLayer& layer) {
  const ConvImage& image = layer.image;
  const auto convolve = depthwise_function(image.width);
  const int64_t rows = image.height.output;
  // A sequence is one long row, which threads must share too.
  constexpr int64_t longest = 32 * pixels;
  const int64_t parts = ceil_div(image.width.output, longest);
  const double cost = row_cost(image) / static_cast<double>(parts);
  ctx.parallel_for(image.batch * rows * parts, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Place place{i / parts / rows, i / parts % rows, i % parts * longest};
      convolve(layer, place, std::min(place.column + longest, image.width.output));
    }
  });
}

// Gives each filter a channel of its own.
View<float> repeat_channels(Context& ctx, View<float> x, int64_t copies) {
  if (copies == 1) return x;
  Shape shape = x.shape();
  shape.back() *= copies;
  Tensor<float> result = ctx.allocate<float>(shape);
  ctx.parallel_for(x.size(), 0.2 * static_cast<double>(copies), [&](int64_t begin, int64_t end) {
    const auto repeat = [&, from = x.data(), to = result.data()](auto count) {
      for (int64_t i = begin; i < end; ++i) {
        for (int64_t j = 0; j < count; ++j) {
          to[i * count + j] = from[i];
        }
      }
    };
    if (copies == 2) return repeat(std::integral_constant<int64_t, 2>());
    copies == 4 ? repeat(std::integral_constant<int64_t, 4>()) : repeat(copies);
  });
  return result;
}

}  // namespace

ONNXCONV_SHARED Tensor<float> depthwise_conv(Context& ctx, View<float> x,
                                             const View<float>& weights,
                                             const ConvLayerOptions& options) {
  if (options.multiplier < 1 || x.dim(-1) * options.multiplier != weights.dim(-1)) {
    fail("cannot convolve ", x.shape(), " with filters for ",
         weights.dim(-1) / max_dim(options.multiplier, 1), " channels");
  }
  x = repeat_channels(ctx, std::move(x), options.multiplier);
  const ConvImage image = image_of(x.data(), x.shape(), weights, options);
  LayerResult result(ctx, image.result, options);
  if (result.empty()) return result.finish(ctx);
  const auto convolve = [&](const ConvImage& frames, int64_t tap, const Epilogue& epilogue) {
    const float* const filters = weights.data() + tap * (weights.size() / image.frames.kernel);
    if (has_few_channels(frames)) return convolve_few_channels(ctx, frames, filters, epilogue);
    depthwise_rows(ctx, {frames, filters, epilogue});
  };
  convolve_frames(image, result.epilogue(), convolve);
  return result.finish(ctx);
}

ONNXCONV_SHARED Tensor<float> expand_and_depthwise_conv(Context& ctx, View<float> x,
                                                        const View<float>& expansion,
                                                        const ExpansionOptions& expansion_options,
                                                        const View<float>& weights,
                                                        const ConvLayerOptions& options) {
  const int64_t inputs = x.dim(-1);
  const int64_t channels = weights.dim(-1);
  const View<float>& bias = expansion_options.bias;
  if (expansion.size() != packed_size(inputs, channels) ||
      (bias.present() && bias.size() != channels)) {
    fail("cannot convolve ", x.shape(), " with filters for ", expansion.dim(-2), " channels");
  }
  expansion_options.activation.check(channels);
  Shape shape = x.shape();
  shape.back() = channels;
  MatrixProduct product{
      .rows = shape.product(0, shape.size() - 1),
      .columns = channels,
      .depth = inputs,
      .a = x.data(),
      .b = Panels::packed(expansion.data(), inputs),
      .c = {nullptr, bias.data(), nullptr, expansion_options.clamp, expansion_options.activation}};
  const ConvImage image = image_of(nullptr, shape, weights, options);
  if (!rings_are_faster(image, expansion, ctx.threads())) {
    Tensor<float> expanded = ctx.allocate<float>(shape);
    product.c.y = expanded.data();
    product.cold = true;
    matrix_product(ctx, product);
    return depthwise_conv(ctx, std::move(expanded), weights, options);
  }
  LayerResult result(ctx, image.result, options);
  convolve_in_rings(ctx, {image, weights.data(), result.epilogue()}, product);
  return result.finish(ctx);
}

}  // namespace onnxconv
