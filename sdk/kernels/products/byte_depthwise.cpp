// No processor multiplies single bytes as quickly as floats, which hold such sums exactly. A few
// neighbouring pixels are summed together, so that each input is widened once for all their
// windows.
#include "onnxconv/kernels/byte_depthwise.hpp"

#include <algorithm>
#include <array>

#include "onnxconv/kernels/depthwise_window.hpp"

namespace onnxconv {
namespace {

using depthwise::pixels;
using depthwise::Sums;
using products::LeftRows;
using simd::Floats;
using simd::Int32s;

// So many products of codes sum to an integer that a float holds.
constexpr int64_t exact_taps = 256;

struct ByteLayer {
  const LeftRows& windows;
  ConvAxis width;
  // [taps][stride]
  const float* taps;
  int64_t stride;
};

Floats load_codes(const LeftByte* codes) {
  return simd::to_floats(simd::Instructions::widen(codes));
}

// For `pixels` windows of one row, from the tile's row `first` on.
template <int Kernel, int Stride>
[[gnu::flatten]] void sum_neighbours(const ByteLayer& layer, SumTile& tile, int64_t first) {
  const LeftRows& windows = layer.windows;
  const int64_t channels = windows.run_length;
  const int64_t stride = layer.stride;
  const LeftByte* x = static_cast<const LeftByte*>(windows.data) +
                      windows.start(tile.first_row + first) + tile.first_column;
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v, x += Floats::size) {
    const float* taps = layer.taps + tile.first_column + v * Floats::size;
    Sums sums;
    simd::unrolled<pixels>([&](int pixel) { sums[pixel] = 0.0F; });
    for (size_t run = 0; run < windows.runs.size(); run += Kernel, taps += Kernel * stride) {
      const LeftByte* const row = x + windows.runs[run];
      depthwise::add_row<Kernel, Stride>(
          sums, [=](int i) { return Floats::load(taps + i * stride); },
          [=](int offset, const auto& use)
              __attribute__((always_inline)) { use(load_codes(row + offset * channels)); });
    }
    simd::unrolled<pixels>(
        [&](int pixel) { tile.from(first)(pixel, v) = simd::to_integers(sums[pixel]); });
  }
}

// The same for any windows. Those past the tile's last repeat it.
[[gnu::flatten]] void sum_any(const ByteLayer& layer, SumTile& tile, int64_t first) {
  std::array<const LeftByte*, pixels> corners;
  simd::unrolled<pixels>([&](int pixel) {
    corners[pixel] = static_cast<const LeftByte*>(layer.windows.data) +
                     layer.windows.start(tile.first_row + std::min(first + pixel, tile.rows - 1));
  });
  const std::span<const int64_t> runs = layer.windows.runs;
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const int64_t channel = tile.first_column + v * Floats::size;
    const float* tap = layer.taps + channel;
    simd::unrolled<pixels>([&](int pixel) { tile.from(first)(pixel, v) = Int32s{}; });
    for (auto run = runs.begin(); run != runs.end();) {
      Tile<pixels, 1> sums;
      for (const auto end = run + min_dim(exact_taps, runs.end() - run); run != end; ++run) {
        sums.for_each([&](Floats& sum, int pixel, int) {
          sum = multiply_add(load_codes(corners[pixel] + *run + channel), Floats::load(tap), sum);
        });
        tap += layer.stride;
      }
      sums.for_each([&](Floats sum, int pixel, int) {
        Int32s& total = tile.from(first)(pixel, v);
        total = simd::wrapping_sum(total, simd::to_integers(sum));
      });
    }
  }
}

// Computes the windows from `begin` up to `end`, a few groups of neighbours at a time.
void convolve_codes(const ByteLayer& layer, int64_t begin, int64_t end, const SumWriter& writer) {
  constexpr int64_t most_columns = SumTile::most_vectors * Floats::size;
  const auto choose = []<int Kernel, int Stride>() { return sum_neighbours<Kernel, Stride>; };
  const auto quick = std::ssize(layer.windows.runs) <= exact_taps
                         ? depthwise::for_window(layer.width, choose, &sum_any)
                         : &sum_any;
  // No group of neighbours may span two rows of the result.
  const int64_t width = layer.width.output;
  const bool stops_at_rows = width > pixels && width % pixels != 0;
  SumTile tile;
  for (tile.first_row = begin; tile.first_row < end; tile.first_row += tile.rows) {
    tile.rows = min_dim(SumTile::most_rows / pixels * pixels, end - tile.first_row);
    if (stops_at_rows) tile.rows = min_dim(tile.rows, width - tile.first_row % width);
    for (tile.first_column = 0; tile.first_column < writer.columns;) {
      tile.columns = std::min(most_columns, writer.columns - tile.first_column);
      for (int64_t first = 0; first < tile.rows; first += pixels) {
        const bool whole = first + pixels <= tile.rows && width >= pixels;
        (whole ? quick : sum_any)(layer, tile, first);
      }
      writer.write(tile, nullptr);
      tile.first_column += most_columns;
    }
  }
}

}  // namespace

ONNXCONV_SHARED void byte_depthwise(Context& ctx, const LeftRows& windows, const ConvAxis& width,
                                    const View<int8_t>& codes, const SumWriter& writer) {
  const int64_t channels = windows.run_length;
  if (codes.shape() != Shape{std::ssize(windows.runs), channels} || channels != writer.columns) {
    fail("cannot convolve ", channels, " channels with depthwise weights of ", codes.shape());
  }
  const int64_t stride = ceil_div(channels, panel_width) * panel_width;
  const Tensor<float> taps = ctx.filled<float>({codes.dim(0), stride}, 0);
  const View<int32_t> zeros =
      writer.weight_zeros.present() ? writer.weight_zeros : ctx.filled<int32_t>({channels}, 0);
  for (int64_t tap = 0; tap < codes.dim(0); ++tap) {
    std::transform(&codes[tap * channels], &codes[tap * channels] + channels, zeros.begin(),
                   &taps[tap * stride],
                   [](int32_t code, int32_t zero) { return static_cast<float>(code - zero); });
  }
  const ByteLayer layer{windows, width, taps.data(), stride};
  const double cost = 0.04 * static_cast<double>(pixels * codes.size());
  ctx.parallel_for(ceil_div(windows.count, pixels), cost, [&](int64_t begin, int64_t end) {
    convolve_codes(layer, begin * pixels, min_dim(end * pixels, windows.count), writer);
  });
}

}  // namespace onnxconv
