// As with floats, a window is a few runs of the input at fixed offsets from its corner.
#include "onnxconv/kernels/quantized_conv.hpp"

#include <algorithm>
#include <functional>

namespace onnxconv {
namespace {

using simd::Floats;
using simd::Int32s;

// Copies the input, without a sign, into a frame of its zero point. `image` then describes that.
Tensor<uint8_t> framed(Context& ctx, ConvImage& image, const QuantizedInput& x) {
  const int64_t rows = image.height.covered();
  const int64_t length = image.width.covered() * image.inputs;
  const int64_t size = checked_size({image.batch, rows, image.width.covered(), image.inputs});
  Tensor<uint8_t> frame = ctx.allocate<uint8_t>({size + byte_slack});
  const auto zero = static_cast<uint8_t>(x.zero_point);
  const int64_t source_length = image.width.input * image.inputs;
  const int64_t left = std::min(image.width.before * image.inputs, length);
  const double cost = 0.05 * static_cast<double>(length);
  ctx.parallel_for(image.batch * rows, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      uint8_t* to = frame.data() + i * length;
      const int64_t row = i % rows - image.height.before;
      if (image.height.contains(row)) {
        to = x.copy((i / rows * image.height.input + row) * source_length,
                    std::min(source_length, length - left), std::fill_n(to, left, zero));
      }
      std::fill(to, frame.data() + (i + 1) * length, zero);
    }
  });
  std::fill_n(frame.data() + size, byte_slack, zero);
  image.height.input = rows;
  image.width.input = image.width.covered();
  image.height.before = image.width.before = 0;
  return frame;
}

Tensor<int64_t> window_corners(Context& ctx, const ConvImage& image) {
  Tensor<int64_t> corners = ctx.allocate<int64_t>({image.result_pixels()});
  const int64_t columns = image.width.output;
  const int64_t step = image.width.stride * image.inputs;
  for (int64_t i = 0; i < image.batch * image.height.output; ++i) {
    const int64_t row = i / image.height.output * image.height.input +
                        image.height.source(i % image.height.output, 0);
    const int64_t start = row * image.width.input * image.inputs;
    for (int64_t column = 0; column < columns; ++column) {
      corners[i * columns + column] = start + column * step;
    }
  }
  return corners;
}

Tensor<int64_t> window_runs(Context& ctx, const ConvImage& image, int64_t per_row) {
  Tensor<int64_t> runs = ctx.allocate<int64_t>({image.height.kernel * per_row});
  for (int64_t i = 0; i < runs.size(); ++i) {
    const int64_t row = i / per_row * image.height.dilation;
    runs[i] = (row * image.width.input + i % per_row * image.width.dilation) * image.inputs;
  }
  return runs;
}

// `taps` is [runs][stride]. Rows past the tile's last repeat it.
[[gnu::flatten]] void sum_depthwise(const ByteRows& a, const int32_t* taps, int64_t stride,
                                    SumTile& tile) {
  constexpr int rows = SumTile::most_rows;
  std::array<const uint8_t*, rows> corners;
  simd::unrolled<rows>([&](int row) {
    corners[row] = a.row(tile.first_row + std::min<int64_t>(row, tile.rows - 1));
  });
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const int64_t channel = tile.first_column + v * Floats::size;
    const int32_t* tap = taps + channel;
    std::array<Int32s, rows> sums;
    simd::unrolled<rows>([&](int row) { sums[row] = Int32s{}; });
    for (const int64_t run : a.runs) {
      // The upper halves of the codes are zero, so only the lower halves count.
      const Int32s weights = simd::load_words(tap);
      simd::unrolled<rows>([&](int row) {
        sums[row] += simd::dot_halves(simd::widen(corners[row] + run + channel), weights);
      });
      tap += stride;
    }
    simd::unrolled<rows>([&](int row) { tile.sums[v][row] = sums[row]; });
  }
}

void convolve_depthwise(Context& ctx, const ByteRows& a, const View<int8_t>& codes,
                        const SumWriter& writer) {
  const int64_t channels = a.run_length;
  if (codes.shape() != Shape{std::ssize(a.runs), channels} || channels != writer.stride) {
    fail("cannot convolve ", channels, " channels with depthwise weights of ", codes.shape());
  }
  const int64_t stride = channels + panel_width;
  const Tensor<int32_t> taps = ctx.filled<int32_t>({codes.dim(0), stride}, 0);
  for (int64_t tap = 0; tap < codes.dim(0); ++tap) {
    int32_t* const row = &taps[tap * stride];
    std::copy_n(&codes[tap * channels], channels, row);
    if (writer.weight_zeros == nullptr) continue;
    std::transform(row, row + channels, writer.weight_zeros, row, std::minus());
  }
  constexpr int64_t width = SumTile::most_vectors * Floats::size;
  const double cost = 0.2 * static_cast<double>(codes.size());
  ctx.parallel_for(ceil_div(a.count, SumTile::most_rows), cost, [&](int64_t begin, int64_t end) {
    SumTile tile;
    for (int64_t i = begin; i < end; ++i) {
      tile.first_row = i * SumTile::most_rows;
      tile.rows = std::min<int64_t>(SumTile::most_rows, a.count - tile.first_row);
      for (tile.first_column = 0; tile.first_column < channels; tile.first_column += width) {
        tile.columns = std::min(width, channels - tile.first_column);
        sum_depthwise(a, taps.data(), stride, tile);
        writer.write(tile, nullptr);
      }
    }
  });
}

}  // namespace

void detail::convolve_bytes(Context& ctx, ConvImage image, const QuantizedInput& x,
                            const QuantizedWeights& weights, const SumWriter& writer) {
  const bool depthwise = weights.codes.rank() == 2;
  const int64_t groups = depthwise ? 1 : weights.codes.dim(0);
  const bool dense_rows = !depthwise && groups == 1 && image.width.dilation == 1;
  const int64_t per_row = dense_rows ? 1 : image.width.kernel;
  const int64_t length =
      depthwise ? image.inputs : weights.checked_run_length(groups, image.height.kernel * per_row);
  if (length * groups * per_row != image.inputs * image.width.kernel) {
    fail("cannot convolve ", x.bytes.shape(), ", channels last, with weights packed as ",
         weights.codes.shape());
  }
  const bool as_it_lies = x.flip == 0 && !image.height.padded() && !image.width.padded() &&
                          length % (depthwise ? Floats::size : 4) == 0;
  const View<uint8_t> input = as_it_lies ? x.bytes : framed(ctx, image, x);
  const Tensor<int64_t> corners = window_corners(ctx, image);
  const Tensor<int64_t> runs = window_runs(ctx, image, per_row);
  ByteRows rows{input.data(), corners.size(), corners.data(), {runs.begin(), runs.end()}, length};
  if (depthwise) return convolve_depthwise(ctx, rows, weights.codes, writer);
  const int64_t columns = image.outputs / groups;
  for (int64_t group = 0; group < groups; ++group, rows.data += image.inputs / groups) {
    const int8_t* codes = weights.codes.data() + group * weights.codes.shape().product(1);
    byte_product(ctx, rows, codes, group * columns, columns, writer);
  }
}

}  // namespace onnxconv
