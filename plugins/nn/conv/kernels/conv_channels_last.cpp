#include "onnxconv/kernels/conv_channels_last.hpp"

#include <algorithm>

#include "onnxconv/kernels/conv_frames.hpp"
#include "onnxconv/kernels/few_outputs.hpp"
#include "onnxconv/kernels/framed_windows.hpp"
#include "onnxconv/kernels/joined_groups.hpp"
#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/winograd.hpp"
#include "onnxconv/kernels/winograd_rows.hpp"

namespace onnxconv {
namespace {

// Threads share a grouped convolution by bands of pixels, which stay in the cache for all groups.
void multiply_groups(Context& ctx, const MatrixProduct& first, int64_t groups, int64_t inputs) {
  constexpr int64_t band = 16 * tile_rows;
  const auto multiply = [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t group = piece % groups;
      const int64_t row = piece / groups * band;
      MatrixProduct product = first;
      product.c = first.c.from(row * first.c_stride + group * first.columns, group * first.columns);
      product.rows = std::min(band, first.rows - row);
      product.a += group * inputs;
      product.row_offsets += row;
      product.b.data += group * ceil_div(first.columns, panel_width) * first.b.panel_stride;
      matrix_product(product);
    }
  };
  ctx.parallel_for(ceil_div(first.rows, band) * groups,
                   product_cost(std::min(band, first.rows), first.columns, first.depth), multiply);
}

// A box or a blur has not. Models divide by its sums or take their root, and so count on their
// zeros and their sign. Trained filters show both signs within a few weights.
bool has_both_signs(const View<float>& weights) {
  return std::any_of(weights.begin(), weights.end(), [](float weight) { return weight < 0; }) &&
         std::any_of(weights.begin(), weights.end(), [](float weight) { return weight > 0; });
}

void convolve_directly(Context& ctx, const ConvImage& image, const Panels& weights, int64_t groups,
                       const Epilogue& epilogue) {
  const int64_t inputs = image.inputs / groups;
  const int64_t depth = image.height.kernel * image.width.kernel * inputs;
  MatrixProduct product{.rows = image.result_pixels(),
                        .columns = image.outputs / groups,
                        .depth = depth,
                        .a = image.x,
                        .b = weights,
                        .c = epilogue,
                        .c_stride = image.outputs,
                        .cold = true};
  FramedWindows windows{{image.height, image.width}, image.batch, image.inputs, groups > 1};
  const int64_t run_count = windows.run_grid().product();
  const bool few = groups == 1 && has_few_outputs(image.outputs, depth / run_count, run_count);
  if (groups == 1 && !few && image.height.is_pointwise() && image.width.is_pointwise()) {
    return matrix_product(ctx, product);
  }
  const auto frame = windows.padded() ? windows.frame(ctx, image.x) : Tensor<float>();
  const Tensor<int64_t> corners = windows.corners(ctx);
  const Tensor<int64_t> runs = windows.runs(ctx);
  if (frame.present()) product.a = frame.data();
  product.row_offsets = corners.data();
  product.run_offsets = {runs.begin(), runs.end()};
  if (groups > 1) return multiply_groups(ctx, product, groups, inputs);
  few ? multiply_few_outputs(ctx, product) : matrix_product(ctx, product);
}

// A frame around a large image would be a copy through memory. The frame of a band of rows stays in
// the cache, and a band in the middle of a sequence needs none.
void convolve_in_bands(Context& ctx, const ConvImage& image, const Panels& weights, int64_t groups,
                       const Epilogue& epilogue) {
  const bool sequence =
      image.height.input == 1 && image.height.output == 1 && !image.height.padded();
  ConvAxis ConvImage::* const outer = sequence ? &ConvImage::width : &ConvImage::height;
  const ConvAxis axis = image.*outer;
  const int64_t inputs = image.inputs * (sequence ? 1 : image.width.input);
  const int64_t pixels = sequence ? 1 : image.width.output;
  const int64_t cached = int64_t{48} * 1024 * ctx.threads() / max_dim(inputs * axis.stride, 1);
  const int64_t band =
      std::max({cached, 4 * axis.span(), ceil_div(72 * tile_rows * ctx.threads(), pixels)});
  if (axis.output < 2 * band || !(image.height.padded() || image.width.padded())) {
    return convolve_directly(ctx, image, weights, groups, epilogue);
  }
  const int64_t bands = axis.output / band;
  ConvImage part = image;
  part.batch = 1;
  ConvAxis& own = part.*outer;
  for (int64_t i = 0; i < image.batch * bands; ++i) {
    const int64_t first = axis.output * (i % bands) / bands;
    const int64_t skipped = std::clamp<int64_t>(axis.source(first, 0), 0, axis.input);
    own.output = axis.output * (i % bands + 1) / bands - first;
    own.before = max_dim(-axis.source(first, 0), 0);
    own.input = axis.input - skipped;
    part.x = image.pixel(i / bands, 0, 0) + skipped * inputs;
    const int64_t offset = image.result_offset(i / bands, 0, 0) + first * pixels * image.outputs;
    convolve_directly(ctx, part, weights, groups, epilogue.from(offset));
  }
}

}  // namespace

ONNXCONV_SHARED Tensor<float> conv_channels_last(Context& ctx, View<float> x,
                                                 const View<float>& weights,
                                                 const ConvLayerOptions& options) {
  const int64_t groups = weights.dim(0);
  const int64_t panels = weights.dim(1);
  const int64_t outputs = options.outputs > 0 ? options.outputs : groups * panels * panel_width;
  if (weights.rank() < 5 || groups < 1 || x.dim(-1) != groups * weights.dim(-2) ||
      outputs % groups != 0 || ceil_div(outputs / groups, panel_width) != panels ||
      weights.dim(-1) != panel_width || options.joined < 1) {
    fail("cannot convolve ", x.shape(), " with filters for ", groups * weights.dim(-2),
         " channels");
  }
  const ConvImage image(x.data(), x.shape(), weights.shape().slice(2, weights.rank() - 2), outputs,
                        options);
  if (options.joined > 1 && !all_finite(ctx, x)) {
    return convolve_on_diagonal(ctx, image, weights.data(), groups, options);
  }
  LayerResult result(ctx, image.result, options);
  if (result.empty()) return result.finish(ctx);
  const Panels all = Panels::packed(weights.data(), weights.shape().product(2) / panel_width);
  const int64_t depth = all.panel_stride / panel_width / image.frames.kernel;
  const auto convolve = [&](const ConvImage& frames, int64_t tap, const Epilogue& epilogue) {
    const Panels filters = all.from(tap * depth, 0);
    const bool may_transform = groups == 1 && !options.exact;
    if (may_transform && winograd_is_faster(frames) && has_both_signs(weights)) {
      convolve_by_winograd(ctx, frames, filters, epilogue);
    } else if (may_transform && winograd_rows_are_faster(frames) && has_both_signs(weights)) {
      convolve_by_winograd_rows(ctx, frames, filters, epilogue);
    } else {
      convolve_in_bands(ctx, frames, filters, groups, epilogue);
    }
  };
  convolve_frames(image, result.epilogue(), convolve);
  return result.finish(ctx);
}

}  // namespace onnxconv
