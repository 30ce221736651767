#include "onnxconv/kernels/byte_product.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "onnxconv/kernels/byte_tiles.hpp"
#include "onnxconv/kernels/code_bounds.hpp"
#include "onnxconv/kernels/short_sums.hpp"

namespace onnxconv {
namespace {

using products::Quad;
using simd::Floats;
using simd::Instructions;
using simd::Int32s;

uint32_t sum_of_run(const LeftByte* run, int64_t length) {
  constexpr auto step = static_cast<int64_t>(sizeof(Int32s));
  const auto ones = Instructions::signed_quads(Int32s{} + 0x01010101);
  Int32s sums{};
  int64_t k = 0;
  for (; std::is_same_v<LeftByte, uint8_t> && k + step <= length; k += step) {
    const auto codes = Instructions::unsigned_quads<8>(simd::load_words(run + k));
    sums = Instructions::add_dots(sums, codes, ones);
  }
  const auto lanes = std::bit_cast<std::array<uint32_t, Floats::size>>(sums);
  return std::accumulate(run + k, run + length, std::accumulate(lanes.begin(), lanes.end(), 0U));
}

Tensor<int32_t> sums_of_rows(Context& ctx, const products::LeftRows& a) {
  Tensor<int32_t> sums = ctx.allocate<int32_t>({a.count});
  ctx.parallel_for(a.count, 0.03 * static_cast<double>(a.depth()), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      uint32_t sum = 0;
      for (const int64_t run : a.runs) {
        sum += sum_of_run(static_cast<const LeftByte*>(a.data) + a.start(i) + run, a.run_length);
      }
      sums[i] = static_cast<int32_t>(sum);
    }
  });
  return sums;
}

template <class Family>
void multiply_plainly(Context& ctx, const products::ByteProduct& product, double cost) {
  compute_product(&ctx, products::microkernel<products::ByteKernel<Family>>, product, cost);
}

// Codes around a zero point in the middle never come near zero. Less each channel's least code
// they are far smaller, and that code's share is the same in every row.
template <class Family>
bool multiply_lowered(Context& ctx, const products::ByteProduct& p, const View<uint8_t>& largest,
                      double cost) {
  const products::LeftRows& a = p.a;
  const auto* const codes = static_cast<const uint8_t*>(a.data);
  const bool repays = a.count >= 4 * tile_rows && p.columns >= 4 * panel_width;
  if (!repays || a.starts != nullptr || std::count(codes, codes + a.depth(), 0) > 0) return false;
  const CodeLines lines{codes, a.count, a.depth()};
  const Tensor<uint8_t> least = lines.extremes<std::greater<>>(ctx);
  // One more row holds the least codes, whose product with the weights joins the offsets.
  const Tensor<uint8_t> lowered = ctx.allocate<uint8_t>({lines.size() + a.depth() + byte_slack});
  lines.subtract(ctx, least, lowered.data());
  std::fill_n(std::copy(least.begin(), least.end(), &lowered[lines.size()]), byte_slack, 0);
  const Tensor<uint8_t> ranges = ctx.allocate<uint8_t>(least.shape());
  CodeLines{largest.data(), 1, a.depth()}.subtract(ctx, least, ranges.data());

  const Tensor<int32_t> offsets = ctx.filled<int32_t>(p.writer.offsets.shape(), 0);
  SumWriter writer = p.writer;
  writer.codes = nullptr;
  writer.epilogue = {};
  writer.integers = offsets.data();
  const products::LeftRows row{&lowered[lines.size()], 1, a.depth()};
  multiply_plainly<Family>(ctx, {{row, p.columns}, p.b, p.first_column, writer, nullptr}, 0);
  writer = p.writer;
  writer.offsets = offsets;
  const products::LeftRows rows{lowered.data(), a.count, a.depth()};
  const products::ByteProduct rest{
      {rows, p.columns, p.cold_weights}, p.b, p.first_column, writer, p.row_sums};
  products::ShortSumsMethod<Family>(ctx, rest, ranges).multiply(ctx, cost);
  return true;
}

template <class Family>
void multiply_bytes(Context& ctx, const products::ByteProduct& product,
                    const View<uint8_t>& largest) {
  const double cost = 0.3 * product_cost(product.a.count, product.columns, product.a.depth());
  if constexpr (Family::has_short_sums) {
    if (largest.present()) {
      const products::ShortSumsMethod<Family> method(ctx, product, largest);
      if (method.is_slow() && multiply_lowered<Family>(ctx, product, largest, cost)) return;
      return method.multiply(ctx, cost);
    }
  }
  multiply_plainly<Family>(ctx, product, cost);
}

}  // namespace

ONNXCONV_SHARED Tensor<uint8_t> largest_codes(Context& ctx, const LeftByte* pixels, int64_t count,
                                              int64_t channels, int64_t rows) {
  // A plan for short sums costs as much as the product of a few rows.
  if (!Instructions::has_short_sums || rows < tile_rows) return {};
  return CodeLines{reinterpret_cast<const uint8_t*>(pixels), count, channels}.extremes(ctx);
}

ONNXCONV_SHARED void byte_product(Context& ctx, const products::LeftRows& a,
                                  const View<uint8_t>& largest, const ByteColumns& b,
                                  const SumWriter& writer) {
  const Tensor<int32_t> sums =
      writer.weight_zeros.present() ? sums_of_rows(ctx, a) : Tensor<int32_t>();
  const int64_t steps = std::ssize(a.runs) * ceil_div(a.run_length, 4);
  const auto panels = PanelsOf<Quad>::packed(reinterpret_cast<const Quad*>(b.weights), steps);
  multiply_bytes<Instructions>(ctx, {{a, b.count, b.weights}, panels, b.first, writer, sums.data()},
                               largest);
}

ONNXCONV_SHARED void byte_product(Context& ctx, const QuantizedInput& x,
                                  const QuantizedWeights& weights, const SumWriter& writer) {
  const int64_t inputs = x.bytes.dim(-1);
  products::LeftRows rows{x.left(), x.bytes.size() / inputs, inputs};
  Tensor<LeftByte> copy;
  if (rows.data == nullptr || inputs % 4 != 0) {
    copy = ctx.allocate<LeftByte>({x.bytes.size() + byte_slack});
    std::fill_n(x.copy(0, x.bytes.size(), copy.data()), byte_slack, 0);
    rows.data = copy.data();
  }
  const auto* const left = static_cast<const LeftByte*>(rows.data);
  byte_product(ctx, rows, largest_codes(ctx, left, rows.count, inputs, rows.count),
               {weights.codes.data(), 0, weights.outputs()}, writer);
}

}  // namespace onnxconv
