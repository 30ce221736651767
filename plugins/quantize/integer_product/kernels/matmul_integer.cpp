#include "onnxconv/kernels/matmul_integer.hpp"

#include <bit>
#include <cstring>

namespace onnxconv::detail {
namespace {

using simd::Floats;
using simd::UInt32s;

// Packs the columns from `first` up to `end`, and adds their codes without a sign to `sums`. The
// converter's routine goes a byte at a time, and would take longer than a product of a few rows.
[[gnu::flatten]] void pack_code_columns(const QuantizedInput& b, int64_t first, int64_t end,
                                        int8_t* to, int32_t* sums) {
  const int64_t depth = b.bytes.dim(0);
  const int64_t stride = b.bytes.dim(1);
  const auto pack = [=, from = b.bytes.data(), flip = b.flip](int64_t k, int64_t column,
                                                              bool near_end) {
    UInt32s words{};
    auto sum = std::bit_cast<UInt32s>(simd::load_words(sums + column));
    simd::unrolled<4>([&](int i) {
      if (near_end && k + i >= depth) return;
      // Lanes past the last column take in the next row, and give sums that nothing reads.
      const int64_t start = (k + i) * stride + column;
      const int64_t lanes = near_end ? min_dim(depth * stride - start, Floats::size) : Floats::size;
      const simd::Int32s codes = simd::widen(from + start, lanes) ^ flip;
      words |= std::bit_cast<UInt32s>(codes ^ 128) << (8 * i);
      sum += std::bit_cast<UInt32s>(codes);
    });
    const int64_t lane = column & (panel_width - 1);
    const int64_t word = (column - lane) * ceil_div(depth, 4) + k / 4 * panel_width + lane;
    std::memcpy(to + 4 * word, &words, sizeof(words));
    std::memcpy(sums + column, &sum, sizeof(sum));
  };
  for (int64_t k = 0; k < depth; k += 4) {
    const bool near_end = (k + 4) * stride + Floats::size > depth * stride;
    for (int64_t column = first; column < end; column += Floats::size) {
      near_end ? pack(k, column, true) : pack(k, column, false);
    }
  }
}

}  // namespace

ONNXCONV_SHARED QuantizedWeights packed_columns(Context& ctx, const QuantizedInput& b,
                                                const View<int8_t>& zero_points) {
  const int64_t depth = b.bytes.dim(0);
  const int64_t columns = zero_points.size();
  const int64_t panels = ceil_div(columns, panel_width);
  const Tensor<int8_t> codes = ctx.allocate<int8_t>({panels, ceil_div(depth, 4), 4 * panel_width});
  const Tensor<int32_t> sums = ctx.filled<int32_t>({panels, panel_width}, 0);
  std::transform(zero_points.begin(), zero_points.end(), sums.begin(),
                 [=](int zero) { return static_cast<int32_t>(-(zero + 128) * depth); });
  products::share_row(&ctx, columns, panel_width, static_cast<double>(depth),
                      [&](int64_t first, int64_t end) {
                        pack_code_columns(b, first, end, codes.data(), sums.data());
                      });
  return {.codes = codes, .zero_points = zero_points, .sums = sums.part(0, {columns})};
}

}  // namespace onnxconv::detail
