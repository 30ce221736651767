// One matrix product gives the term of every input pixel for every tap. Each pixel of the result
// then gathers its terms. Both go a band of pixels at a time, so that the terms stay in the cache.
#include "onnxconv/kernels/conv_transpose_channels_last.hpp"

#include <algorithm>

#include "onnxconv/kernels/matrix_product.hpp"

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
struct Layer {
  ConvAxis height;
  ConvAxis width;
  int64_t inputs = 0;
  int64_t outputs = 0;
  // The floats that one pixel has for one tap.
  int64_t padded_outputs = 0;
  const float* x = nullptr;
  const float* weights = nullptr;

  int64_t pixel_terms() const { return height.kernel * width.kernel * padded_outputs; }

  MatrixProduct product(int64_t image, Range rows, float* terms) const {
    return {.rows = (rows.end - rows.begin) * width.output,
            .columns = pixel_terms(),
            .depth = inputs,
            .a = x + (image * height.output + rows.begin) * width.output * inputs,
            .b = Panels::packed(weights, inputs),
            .c = {terms},
            .cold = true};
  }
};

// Adds the terms that one row of inputs has for one row of taps to a row of sums.
void add_terms(const Layer& layer, const float* terms, float* sums) {
  const ConvAxis width = layer.width;
  const int64_t channels = layer.padded_outputs;
  for (int64_t input = 0; input < width.output; ++input, terms += layer.pixel_terms()) {
    for (int64_t tap = 0; tap < width.kernel; ++tap) {
      if (!width.contains(width.source(input, tap))) continue;
      const float* term = terms + tap * channels;
      float* sum = sums + width.source(input, tap) * channels;
      for (int64_t j = 0; j < channels; j += Floats::size) {
        (Floats::load(sum + j) + Floats::load(term + j)).store(sum + j);
      }
    }
  }
}

// Gathers one row of the result from the terms of the input rows from `first_input` on. `sums` has
// room for that row, with its channels padded.
void gather_row(const Layer& layer, const Epilogue& epilogue, int64_t image, int64_t row,
                const float* terms, int64_t first_input, float* sums) {
  const int64_t start = (image * layer.height.input + row) * layer.width.input * layer.outputs;
  std::fill_n(sums, layer.width.input * layer.padded_outputs, 0.0F);
  for_each_term(layer.height, row, [&](int64_t input, int64_t tap) {
    add_terms(layer,
              terms + (input - first_input) * layer.width.output * layer.pixel_terms() +
                  tap * layer.width.kernel * layer.padded_outputs,
              sums);
  });
  for (int64_t column = 0; column < layer.width.input; ++column, sums += layer.padded_outputs) {
    for (int64_t j = 0; j < layer.outputs; j += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, layer.outputs - j);
      epilogue.store(Floats::load(sums + j) + epilogue.load_bias(j, lanes),
                     start + column * layer.outputs + j, lanes);
    }
  }
  epilogue.activation(epilogue.y + start, layer.width.input, layer.outputs, layer.outputs);
}

// Whether each place of the result has exactly one term.
bool windows_abut(const ConvAxis& axis) {
  return axis.kernel == axis.stride && axis.dilation == 1 && axis.before == 0 &&
         axis.input == axis.covered();
}

// With abutting windows, a row of the result is the product of a row of inputs and a row of taps.
void multiply_rows(Context& ctx, const Layer& layer, int64_t batch, Epilogue epilogue) {
  const int64_t columns = layer.width.kernel * layer.outputs;
  const Tensor<float> biases = ctx.filled<float>({columns}, 0);
  for (int64_t j = 0; j < columns && epilogue.bias != nullptr; j += layer.outputs) {
    std::copy_n(epilogue.bias, layer.outputs, biases.data() + j);
  }
  epilogue.bias = biases.data();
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
    }
  };
  ctx.parallel_for(batch * layer.height.input, product_cost(pixels, columns, layer.inputs),
                   multiply);
}

void convolve(Context& ctx, const Layer& layer, int64_t batch, const Epilogue& epilogue) {
  const ConvAxis& height = layer.height;
  if (windows_abut(height) && windows_abut(layer.width) && layer.outputs == layer.padded_outputs &&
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
      ctx.allocate<float>({ctx.threads(), layer.width.input * layer.padded_outputs + 32});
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

  if (batch * bands >= 2 * ctx.threads()) {
    const Tensor<float> terms = ctx.allocate<float>({ctx.threads(), room});
    const auto whole_bands = [&](int64_t begin, int64_t end, int thread) {
      float* own = terms.data() + thread * room;
      for (int64_t piece = begin; piece < end; ++piece) {
        matrix_product(layer.product(piece / bands, inputs_for(height, rows_of(piece)), own));
        gather(piece, rows_of(piece), own, thread);
      }
    };
    return ctx.parallel_for(batch * bands, product_cost(1, room / tile_rows, layer.inputs),
                            whole_bands);
  }
  const Tensor<float> terms = ctx.allocate<float>({room});
  const double row_cost = 0.3 * static_cast<double>(layer.width.input * layer.outputs);
  for (int64_t piece = 0; piece < batch * bands; ++piece) {
    const Range rows = rows_of(piece);
    matrix_product(ctx, layer.product(piece / bands, inputs_for(height, rows), terms.data()));
    ctx.parallel_for(rows.end - rows.begin, row_cost, [&](int64_t begin, int64_t end, int thread) {
      gather(piece, {rows.begin + begin, rows.begin + end}, terms.data(), thread);
    });
  }
}

}  // namespace

Tensor<float> conv_transpose_channels_last(Context& ctx, View<float> x, const View<float>& weights,
                                           const ConvTransposeLayerOptions& options) {
  const int axes = x.rank() - 2;
  Layer layer;
  layer.inputs = x.dim(-1);
  layer.padded_outputs = weights.dim(-3) * panel_width;
  layer.outputs = options.outputs > 0 ? options.outputs : layer.padded_outputs;
  if (axes < 1 || axes > 2 || weights.rank() != axes + 3 || weights.dim(-2) != layer.inputs ||
      weights.dim(-1) != panel_width || ceil_div(layer.outputs, panel_width) != weights.dim(-3)) {
    fail("cannot convolve ", x.shape(), " with transposed filters for ", weights.dim(-2),
         " channels");
  }
  layer.x = x.data();
  layer.weights = weights.data();
  layer.height = conv_transpose_axis(options, 0, axes, x.dim(1), weights.dim(0));
  if (axes == 2) layer.width = conv_transpose_axis(options, 1, axes, x.dim(2), weights.dim(1));

  Shape shape{x.dim(0), layer.height.input};
  if (axes == 2) shape.push_back(layer.width.input);
  shape.push_back(layer.outputs);
  LayerResult result(ctx, shape, options);
  if (!result.empty()) convolve(ctx, layer, x.dim(0), result.epilogue());
  return result.finish(ctx);
}

}  // namespace onnxconv
