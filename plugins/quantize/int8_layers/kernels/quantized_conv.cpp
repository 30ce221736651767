#include "onnxconv/kernels/quantized_conv.hpp"

#include <algorithm>
#include <functional>

#include "onnxconv/kernels/framed_windows.hpp"

namespace onnxconv {
namespace {

using simd::Floats;
using simd::Int32s;

// Copies the input, without a sign, into a frame of its zero point.
Tensor<uint8_t> framed(Context& ctx, FramedWindows& windows, const QuantizedInput& x) {
  const auto copy = [&](int64_t first, int64_t count, uint8_t* to) {
    return x.copy(first, count, to);
  };
  return windows.frame(ctx, static_cast<uint8_t>(x.zero_point), byte_slack, copy);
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

void detail::convolve_bytes(Context& ctx, const ConvImage& image, const QuantizedInput& x,
                            const QuantizedWeights& weights, const SumWriter& writer) {
  const bool depthwise = weights.codes.rank() == 2;
  const int64_t groups = depthwise ? 1 : weights.codes.dim(0);
  FramedWindows windows{
      {image.height, image.width}, image.batch, image.inputs, depthwise || groups > 1};
  const int64_t run_count = windows.run_count();
  const int64_t length = depthwise ? image.inputs : weights.checked_run_length(groups, run_count);
  const int64_t taps = image.height.kernel * image.width.kernel;
  if (length * groups * run_count != image.inputs * taps) {
    fail("cannot convolve ", x.bytes.shape(), " with filters for ",
         length * groups * run_count / taps, " channels");
  }
  const bool as_it_lies =
      x.flip == 0 && !windows.padded() && length % (depthwise ? Floats::size : 4) == 0;
  const View<uint8_t> input = as_it_lies ? x.bytes : framed(ctx, windows, x);
  const Tensor<int64_t> corners = windows.corners(ctx);
  const Tensor<int64_t> runs = windows.runs(ctx);
  ByteRows rows{input.data(), corners.size(), corners.data(), {runs.begin(), runs.end()}, length};
  if (depthwise) return convolve_depthwise(ctx, rows, weights.codes, writer);
  const int64_t columns = image.outputs / groups;
  for (int64_t group = 0; group < groups; ++group, rows.data += image.inputs / groups) {
    const int8_t* codes = weights.codes.data() + group * weights.codes.shape().product(1);
    byte_product(ctx, rows, codes, group * columns, columns, writer);
  }
}

}  // namespace onnxconv
