#include "onnxconv/kernels/byte_conv.hpp"

#include <algorithm>

#include "onnxconv/kernels/framed_windows.hpp"

namespace onnxconv {
namespace {

using products::LeftRows;
using simd::Floats;
using simd::Instructions;
using simd::Int32s;

// `taps` is [runs][stride]. Rows past the tile's last repeat it.
[[gnu::flatten]] void sum_depthwise(const LeftRows& a, const int32_t* taps, int64_t stride,
                                    SumTile& tile) {
  constexpr int rows = SumTile::most_rows;
  std::array<const LeftByte*, rows> corners;
  simd::unrolled<rows>([&](int row) {
    corners[row] = static_cast<const LeftByte*>(a.data) +
                   a.start(tile.first_row + std::min<int64_t>(row, tile.rows - 1));
  });
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const int64_t channel = tile.first_column + v * Floats::size;
    const int32_t* tap = taps + channel;
    std::array<Int32s, rows> sums;
    simd::unrolled<rows>([&](int row) { sums[row] = Int32s{}; });
    for (const int64_t run : a.runs) {
      const Int32s weights = simd::load_words(tap);
      simd::unrolled<rows>([&](int row) {
        sums[row] +=
            Instructions::dot_halves(Instructions::widen(corners[row] + run + channel), weights);
      });
      tap += stride;
    }
    simd::unrolled<rows>([&](int row) { tile.sums[v][row] = sums[row]; });
  }
}

void convolve_depthwise(Context& ctx, const LeftRows& a, const View<int8_t>& codes,
                        const SumWriter& writer) {
  const int64_t channels = a.run_length;
  if (codes.shape() != Shape{std::ssize(a.runs), channels} || channels != writer.columns) {
    fail("cannot convolve ", channels, " channels with depthwise weights of ", codes.shape());
  }
  const int64_t stride = channels + panel_width;
  const Tensor<int32_t> taps = ctx.filled<int32_t>({codes.dim(0), stride}, 0);
  for (int64_t tap = 0; tap < codes.dim(0); ++tap) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int32_t zero = writer.weight_zeros.present() ? writer.weight_zeros[channel] : 0;
      // With zeros in their upper halves, only the lower halves count in dot_halves.
      taps[tap * stride + channel] = (codes[tap * channels + channel] - zero) & 0xffff;
    }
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

void byte_conv(Context& ctx, const SlidingWindows& sliding, const QuantizedInput& x,
               const QuantizedWeights& weights, const SumWriter& writer) {
  const bool depthwise = weights.codes.rank() == 2;
  const int64_t groups = depthwise ? 1 : weights.codes.dim(0);
  const int64_t inputs = x.bytes.dim(-1);
  FramedWindows windows{sliding, x.bytes.dim(0), inputs, depthwise || groups > 1};
  const int64_t run_count = windows.run_grid().product();
  const int64_t length = depthwise ? inputs : weights.checked_run_length(groups, run_count);
  const int64_t taps = sliding.kernel().product();
  if (length * groups * run_count != inputs * taps) {
    fail("cannot convolve ", x.bytes.shape(), " with filters for ",
         length * groups * run_count / taps, " channels");
  }
  Tensor<LeftByte> frame;
  if (x.left() == nullptr || windows.padded() || length % (depthwise ? Floats::size : 4) != 0) {
    const auto copy = [&](int64_t first, int64_t count, LeftByte* to) {
      return x.copy(first, count, to);
    };
    frame = windows.frame(ctx, static_cast<LeftByte>(x.zero_point + left_shift), byte_slack, copy);
  }
  const LeftByte* input = frame.present() ? frame.data() : x.left();
  const Tensor<int64_t> corners = windows.corners(ctx);
  const Tensor<int64_t> runs = windows.runs(ctx);
  LeftRows rows{input, corners.size(), length, {runs.begin(), runs.end()}, corners.data()};
  if (depthwise) return convolve_depthwise(ctx, rows, weights.codes, writer);
  const int64_t columns = weights.outputs() / groups;
  for (int64_t group = 0; group < groups; ++group) {
    rows.data = input + group * (inputs / groups);
    const int8_t* codes = weights.codes.data() + group * weights.codes.shape().product(1);
    byte_product(ctx, rows, codes, group * columns, columns, writer);
  }
}

}  // namespace onnxconv
