#include "onnxconv/kernels/byte_product.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "onnxconv/kernels/byte_tiles.hpp"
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

void raise_to(uint8_t* __restrict largest, const uint8_t* __restrict codes, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    largest[i] = std::max(largest[i], codes[i]);
  }
}

template <class Family>
void multiply(Context& ctx, const products::ByteProduct& product, const View<uint8_t>& largest) {
  const double cost = 0.3 * product_cost(product.a.count, product.columns, product.a.depth());
  if constexpr (Family::has_short_sums) {
    if (largest.present()) return multiply_in_short_sums<Family>(ctx, product, largest, cost);
  }
  compute_product(&ctx, products::microkernel<products::ByteKernel<Family>>, product, cost);
}

}  // namespace

Tensor<uint8_t> largest_codes(Context& ctx, const LeftByte* pixels, int64_t count, int64_t channels,
                              int64_t rows) {
  // A plan for short sums costs as much as the product of a few rows.
  if (!Instructions::has_short_sums || rows < tile_rows) return {};
  const int64_t line = std::min(ceil_div(8, channels / 64 + 1) * 8, count) * channels;
  const int64_t size = count * channels;
  const Tensor<uint8_t> lines = ctx.filled<uint8_t>({ctx.threads(), line}, 0);
  const auto* const codes = reinterpret_cast<const uint8_t*>(pixels);
  const auto include = [&](int64_t begin, int64_t end, int thread) {
    for (int64_t start = begin * line; start < end * line; start += line) {
      raise_to(&lines[thread * line], codes + start, std::min(line, size - start));
    }
  };
  ctx.parallel_for(ceil_div(size, line), 0.02 * static_cast<double>(line), include);
  Tensor<uint8_t> largest = ctx.filled<uint8_t>({channels}, 0);
  for (int64_t start = 0; start < lines.size(); start += channels) {
    raise_to(largest.data(), &lines[start], channels);
  }
  return largest;
}

void byte_product(Context& ctx, const products::LeftRows& a, const View<uint8_t>& largest,
                  const ByteColumns& b, const SumWriter& writer) {
  const Tensor<int32_t> sums =
      writer.weight_zeros.present() ? sums_of_rows(ctx, a) : Tensor<int32_t>();
  const int64_t steps = std::ssize(a.runs) * ceil_div(a.run_length, 4);
  const auto panels = PanelsOf<Quad>::packed(reinterpret_cast<const Quad*>(b.weights), steps);
  multiply<Instructions>(ctx, {{a, b.count, b.weights}, panels, b.first, writer, sums.data()},
                         largest);
}

void byte_product(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
                  const SumWriter& writer) {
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
