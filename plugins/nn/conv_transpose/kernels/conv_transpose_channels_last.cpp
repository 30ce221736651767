// One matrix product gives the term of every input pixel for every tap. Each pixel of the result
// then gathers its terms. Both go a band of pixels at a time, so that the terms stay in the cache.
#include "onnxconv/kernels/conv_transpose_channels_last.hpp"

#include <algorithm>
#include <utility>

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/sliding_windows.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

using simd::Floats;

struct Range {
  int64_t begin;
  int64_t end;
};

// The inputs that have a term for some place of the result in `places`.
Range inputs_for(const ConvAxis& axis, Range places) {
  const int64_t end = std::min((places.end - 1 + axis.before) / axis.stride + 1, axis.output);
  const int64_t begin =
      ceil_div(max_dim(places.begin + axis.before - axis.span() + 1, 0), axis.stride);
  return {std::min(begin, end), end};
}

// Calls `visit(input, tap)` for each pair whose term belongs to `place`.
template <class Visit>
void for_each_term(const ConvAxis& axis, int64_t place, const Visit& visit) {
  const int64_t nearest = (place + axis.before) / axis.stride;
  for (int64_t input = std::min(nearest, axis.output - 1); input >= 0; --input) {
    const int64_t distance = place - axis.source(input, 0);
    if (distance >= axis.span()) return;
    if (axis.dilation == 1) {
      visit(input, distance);
    } else if (distance % axis.dilation == 0) {
      visit(input, distance / axis.dilation);
    }
  }
}

// A sequence is one column, so that bands can cut it.
struct TransposedLayer {
  ConvAxis height;
  ConvAxis width;
  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t groups = 1;
  const float* x = nullptr;
  // [taps][group_outputs] columns in panels, or [taps][channels] if it is depthwise.
  const float* weights = nullptr;
  bool depthwise = false;

  int64_t group_outputs() const { return outputs / groups; }
  // The terms of a pixel are [groups][taps][group_outputs]. Depthwise ones are never stored.
  int64_t group_terms() const { return height.kernel * width.kernel * group_outputs(); }
  int64_t pixel_terms() const { return depthwise ? 0 : groups * group_terms(); }
  const float* input_row(int64_t image, int64_t row) const {
    return x + (image * height.output + row) * width.output * inputs;
  }

  // Without a context, it uses this thread.
  void multiply(Context* ctx, int64_t image, Range rows, float* terms) const {
    const int64_t depth = inputs / groups;
    for (int64_t group = 0; !depthwise && group < groups; ++group) {
      const MatrixProduct product{.rows = (rows.end - rows.begin) * width.output,
                                  .columns = group_terms(),
                                  .depth = depth,
                                  .a = input_row(image, rows.begin) + group * depth,
                                  .a_stride = inputs,
                                  .b = Panels::packed(weights, inputs).from(group * depth, 0),
                                  .c = {terms + group * group_terms()},
                                  .c_stride = pixel_terms(),
                                  .cold = groups == 1};
      ctx != nullptr ? matrix_product(*ctx, product) : matrix_product(product);
    }
  }
};

// `term(load)` reads its operands with `load`. Part of a vector would keep the next sum waiting.
template <class Term>
void accumulate_taps(float* sums, int64_t count, const Term& term) {
  int64_t i = 0;
  for (; i + Floats::size <= count; i += Floats::size) {
    const auto load = [i](const float* from) { return Floats::load(from + i); };
    (load(sums) + term(load)).store(sums + i);
  }
#pragma GCC unroll 1
  for (; i < count; ++i) {
    sums[i] += term([i](const float* from) { return from[i]; });
    asm("");  // Or the compiler prepares vectors again, for a few numbers.
  }
}

// Adds what one row of inputs, or its `terms`, gives with one row of taps to a row of sums.
[[gnu::flatten]] void add_terms(const TransposedLayer& layer, const float* x, const float* terms,
                                int64_t tap_row, float* sums) {
  const ConvAxis width = layer.width;
  const int64_t outputs = layer.outputs;
  const int64_t length = layer.depthwise ? outputs : layer.group_outputs();
  const int64_t group_terms = layer.group_terms();
  const int64_t pixel_terms = layer.pixel_terms();
  const bool adjacent = layer.groups == 1 && !layer.depthwise && width.dilation == 1;
  for (int64_t input = 0; input < width.output; ++input, terms += pixel_terms, x += layer.inputs) {
    const Clipped taps =
        clip_positions(width.source(input, 0), width.dilation, width.kernel, width.input);
    const int64_t together = adjacent ? taps.count : 1;
    for (int64_t tap = taps.skipped; tap < taps.skipped + taps.count; tap += together) {
      float* const to = sums + width.source(input, tap) * outputs;
      const int64_t offset = (tap_row * width.kernel + tap) * length;
      if (layer.depthwise) {
        const float* const weights = layer.weights + offset;
        accumulate_taps(to, length, [=](auto load) { return load(x) * load(weights); });
        continue;
      }
      for (int64_t group = 0; group < layer.groups; ++group) {
        const float* const from = terms + group * group_terms + offset;
        accumulate_taps(to + group * length, together * length,
                        [=](auto load) { return load(from); });
      }
    }
  }
}

// The bias, or zeros, for so many pixels.
Tensor<float> repeated_bias(Context& ctx, const Epilogue& epilogue, int64_t pixels,
                            int64_t outputs) {
  Tensor<float> biases = ctx.filled<float>({pixels * outputs}, 0);
  for (int64_t j = 0; j < biases.size() && epilogue.bias != nullptr; j += outputs) {
    std::copy_n(epilogue.bias, outputs, biases.data() + j);
  }
  return biases;
}

// Gathers one row of the result from the terms of the input rows from `first_input` on. `sums` has
// room for that row, and the epilogue has a bias for each of its elements.
void gather_row(const TransposedLayer& layer, const Epilogue& epilogue, int64_t image, int64_t row,
                const float* terms, int64_t first_input, float* sums) {
  const int64_t length = layer.width.input * layer.outputs;
  const int64_t start = (image * layer.height.input + row) * length;
  std::fill_n(sums, length, 0.0F);
  for_each_term(layer.height, row, [&](int64_t input, int64_t tap) {
    add_terms(layer, layer.input_row(image, input),
              terms + (input - first_input) * layer.width.output * layer.pixel_terms(), tap, sums);
  });
  simd::sweep<float>(0, length, [&, to = epilogue](auto at) {
    to.store(at.load(sums) + at.load(to.bias), start + at.offset, at.lanes());
  });
  epilogue.activation(epilogue.y + start, layer.width.input, layer.outputs, layer.outputs);
}

// Closes the gaps that each tap's last panel leaves among the columns.
Tensor<float> without_padding(Context& ctx, const View<float>& weights, int64_t outputs) {
  const int64_t inputs = weights.dim(-2);
  const int64_t taps = weights.shape().product(0, weights.rank() - 3);
  const int64_t padded = weights.dim(-3) * panel_width;
  Tensor<float> dense = ctx.filled<float>({packed_size(inputs, taps * outputs)}, 0);
  const auto place = [inputs](int64_t column) {
    return column / panel_width * inputs * panel_width + column % panel_width;
  };
  for (int64_t column = 0; column < taps * outputs; ++column) {
    const float* const from = &weights[place(column / outputs * padded + column % outputs)];
    float* const to = &dense[place(column)];
    for (int64_t k = 0; k < inputs * panel_width; k += panel_width) {
      to[k] = from[k];
    }
  }
  return dense;
}

// Whether each place of the result has exactly one term.
bool windows_abut(const ConvAxis& axis) {
  return axis.kernel == axis.stride && axis.dilation == 1 && axis.before == 0 &&
         axis.input == axis.covered();
}

// With abutting windows, a row of the result is the product of a row of inputs and a row of taps.
void multiply_rows(Context& ctx, const TransposedLayer& layer, int64_t batch, Epilogue epilogue) {
  const int64_t columns = layer.width.kernel * layer.outputs;
  const Tensor<float> biases = repeated_bias(ctx, epilogue, layer.width.kernel, layer.outputs);
  epilogue.bias = biases.data();
  const Activation activation = std::exchange(epilogue.activation, {});
  const int64_t pixels = layer.width.output;
  const auto multiply = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const float* taps = layer.weights + row % layer.height.kernel * columns * layer.inputs;
      matrix_product({.rows = pixels,
                      .columns = columns,
                      .depth = layer.inputs,
                      .a = layer.x + row / layer.height.kernel * pixels * layer.inputs,
                      .b = Panels::packed(taps, layer.inputs),
                      .c = epilogue.from(row * pixels * columns),
                      .cold = row < begin + layer.height.kernel});
      activation(epilogue.y + row * pixels * columns, layer.width.input, layer.outputs,
                 layer.outputs);
    }
  };
  ctx.parallel_for(batch * layer.height.input, product_cost(pixels, columns, layer.inputs),
                   multiply);
}

void convolve_by_taps(Context& ctx, const TransposedLayer& layer, int64_t batch,
                      Epilogue epilogue) {
  const ConvAxis& height = layer.height;
  if (windows_abut(height) && windows_abut(layer.width) && layer.groups == 1 &&
      layer.width.kernel * layer.outputs % panel_width == 0 &&
      layer.width.output >= 2 * tile_rows) {
    return multiply_rows(ctx, layer, batch, epilogue);
  }
  // Neighbouring bands both compute the input rows that they share, so those must be a small part.
  const int64_t shared_rows =
      ceil_div(height.span() + height.before % height.stride, height.stride) - 1;
  const int64_t band_inputs =
      max_dim(ceil_div(96, max_dim(layer.width.output, 1)), 16 * shared_rows);
  const int64_t band = band_inputs * height.stride;
  const int64_t bands = ceil_div(height.input, band);
  const int64_t most_rows = std::min(band_inputs + shared_rows + 1, height.output);
  const int64_t room = most_rows * layer.width.output * layer.pixel_terms();
  const Tensor<float> sums =
      ctx.allocate<float>({ctx.threads(), layer.width.input * layer.outputs + 32});
  const Tensor<float> biases = repeated_bias(ctx, epilogue, layer.width.input, layer.outputs);
  epilogue.bias = biases.data();
  const auto rows_of = [&](int64_t piece) {
    return Range{piece % bands * band, std::min((piece % bands + 1) * band, height.input)};
  };
  const auto gather = [&](int64_t piece, Range rows, const float* terms, int thread) {
    const int64_t first_input = inputs_for(height, rows_of(piece)).begin;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      gather_row(layer, epilogue, piece / bands, row, terms, first_input,
                 &sums[thread * sums.dim(1)]);
    }
  };

  const double row_cost = 0.3 * static_cast<double>(layer.width.input * layer.outputs);
  if (batch * bands >= 2 * ctx.threads()) {
    const Tensor<float> terms = ctx.allocate<float>({ctx.threads(), room});
    const auto whole_bands = [&](int64_t begin, int64_t end, int thread) {
      float* own = terms.data() + thread * room;
      for (int64_t piece = begin; piece < end; ++piece) {
        layer.multiply(nullptr, piece / bands, inputs_for(height, rows_of(piece)), own);
        gather(piece, rows_of(piece), own, thread);
      }
    };
    return ctx.parallel_for(batch * bands,
                            product_cost(1, room / tile_rows, layer.inputs / layer.groups) +
                                row_cost * static_cast<double>(band),
                            whole_bands);
  }
  const Tensor<float> terms = ctx.allocate<float>({room});
  for (int64_t piece = 0; piece < batch * bands; ++piece) {
    const Range rows = rows_of(piece);
    layer.multiply(&ctx, piece / bands, inputs_for(height, rows), terms.data());
    ctx.parallel_for(rows.end - rows.begin, row_cost, [&](int64_t begin, int64_t end, int thread) {
      gather(piece, {rows.begin + begin, rows.begin + end}, terms.data(), thread);
    });
  }
}

}  // namespace

ONNXCONV_SHARED Tensor<float> conv_transpose_channels_last(
    Context& ctx, View<float> x, const View<float>& weights,
    const ConvTransposeLayerOptions& options) {
  const int axes = x.rank() - 2;
  TransposedLayer layer;
  layer.inputs = x.dim(-1);
  layer.groups = options.groups;
  layer.depthwise = weights.rank() == axes + 1;
  const int64_t packed = layer.depthwise ? weights.dim(-1) : weights.dim(-3) * panel_width;
  layer.outputs =
      options.outputs > 0 ? options.outputs : packed * (layer.depthwise ? 1 : layer.groups);
  const auto suits_panels = [&] {
    return weights.rank() == axes + 3 && weights.dim(-1) == panel_width && layer.groups > 0 &&
           layer.inputs % layer.groups == 0 && layer.outputs % layer.groups == 0 &&
           ceil_div(layer.group_outputs(), panel_width) == weights.dim(-3);
  };
  const int64_t channels = weights.dim(layer.depthwise ? -1 : -2);
  if (axes < 1 || axes > 2 || channels != layer.inputs ||
      !(layer.depthwise ? layer.outputs == packed && layer.groups == packed : suits_panels())) {
    fail("cannot convolve ", x.shape(), " with transposed filters for ", channels, " channels");
  }
  const bool padded = !layer.depthwise && layer.group_outputs() != packed;
  const View<float> dense = padded ? without_padding(ctx, weights, layer.group_outputs()) : weights;
  layer.x = x.data();
  layer.weights = dense.data();
  layer.height = conv_transpose_axis(options, 0, axes, x.dim(1), weights.dim(0));
  if (axes == 2) layer.width = conv_transpose_axis(options, 1, axes, x.dim(2), weights.dim(1));

  Shape shape{x.dim(0), layer.height.input};
  if (axes == 2) shape.push_back(layer.width.input);
  shape.push_back(layer.outputs);
  LayerResult result(ctx, shape, options);
  if (!result.empty()) convolve_by_taps(ctx, layer, x.dim(0), result.epilogue());
  return result.finish(ctx);
}

}  // namespace onnxconv
