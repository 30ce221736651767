// A tile sums over the whole depth in registers.
#include "onnxconv/kernels/byte_product.hpp"

#include <array>
#include <bit>
#include <functional>
#include <numeric>

namespace onnxconv {
namespace {

using simd::Floats;
using simd::Instructions;
using simd::Int32s;
using simd::UInt32s;
using Quad = std::array<int8_t, 4>;

struct ByteKernel {
  static constexpr products::Blocking blocking{.left_size = sizeof(LeftByte),
                                               .step = 4,
                                               .tile_rows = Instructions::rows,
                                               .tile_vectors = Instructions::vectors,
                                               .vector_width = Floats::size};

  struct Product : products::Operands {
    PanelsOf<Quad> b;
    int64_t first_column;
    const SumWriter& writer;
    const int32_t* row_sums;
  };

  template <int Rows, int Vectors>
  static void multiply(const Product& p, products::Tiles& tiles) {
    const PanelsOf<Quad> b{p.b.from(0, tiles.first_column).data, p.b.panel_stride};
    SumTile result;
    result.rows = Rows;
    result.first_column = p.first_column + tiles.first_column;
    result.columns = tiles.columns;
    for (int64_t first = 0; first < tiles.rows; first += Rows) {
      Tile<Rows, Vectors, Int32s> tile;
      TileCursor<LeftByte, 4, Quad, Rows> at(tiles, first, b);
      for (const int64_t run : tiles.runs) {
        Instructions::add_run(tile, at.run(run, tiles.run_length));
      }
      tile.for_each([&](Int32s sum, int row, int vector) { result.sums[vector][row] = sum; });
      result.first_row = tiles.first_row + first;
      p.writer.write(result, p.row_sums);
    }
  }
};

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

// Calls `store(sums, numbers, place, lanes)` for each vector of a tile, as integers and as floats.
template <class Store>
[[gnu::always_inline]] inline void write_with(const SumWriter& writer, const SumTile& tile,
                                              const int32_t* row_sums, const Store& store) {
  const auto wrapping = [](Int32s sums) { return std::bit_cast<UInt32s>(sums); };
  const int64_t stride = writer.columns;
  const int64_t rows = tile.rows;
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const int64_t column = tile.first_column + v * Floats::size;
    const int64_t lanes = std::min<int64_t>(Floats::size, tile.columns - v * Floats::size);
    const UInt32s offset = wrapping(simd::load_words(&writer.offsets[column]));
    const UInt32s zero =
        row_sums ? wrapping(simd::load_words(&writer.weight_zeros[column])) : offset;
    const Floats scale = Floats::load(&writer.scales[column]);
    const Floats shift = Floats::load(&writer.shifts[column]);
    int64_t place = tile.first_row * stride + column;
    for (int64_t row = 0; row < rows; ++row, place += stride) {
      UInt32s sum = wrapping(tile.sums[v][row]) + offset;
      if (row_sums != nullptr) sum -= zero * static_cast<uint32_t>(row_sums[tile.first_row + row]);
      store(sum, multiply_add(simd::to_floats(std::bit_cast<Int32s>(sum)), scale, shift), place,
            lanes);
    }
  }
}

// A SumWriter's list, from one that has `count` entries, or one, or is left out.
template <class To, class T>
Tensor<To> spread(Context& ctx, const View<T>& list, int64_t count, const char* what) {
  if (list.present() && list.size() != count && list.size() != 1) {
    fail(what, " of shape ", list.shape(), " cannot serve ", count, " outputs");
  }
  Tensor<To> result = ctx.filled<To>({count + Floats::size}, list.size() == 1 ? list[0] : 0);
  std::copy(list.begin(), list.end(), result.begin());
  return result;
}

}  // namespace

int64_t QuantizedWeights::checked_run_length(int64_t groups, int64_t runs) const {
  const int64_t length = run_length > 0 ? run_length : 4 * codes.dim(-2);
  const Shape expected{groups, ceil_div(outputs() / max_dim(groups, 1), panel_width), runs,
                       ceil_div(length, 4), 4 * panel_width};
  if (codes.size() == 0 || codes.shape() != expected || outputs() % groups != 0) {
    fail("the weights are packed as ", codes.shape(), ", not as ", expected);
  }
  return length;
}

SumWriter::SumWriter(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
                     const View<float>& bias, float output_scale)
    : columns(weights.outputs()),
      offsets(spread<int32_t>(ctx, weights.bias, columns, "a bias")),
      scales(spread<float>(ctx, weights.scales, columns, "scales")),
      shifts(spread<float>(ctx, bias, columns, "a bias")) {
  if (std::any_of(weights.zero_points.begin(), weights.zero_points.end(), std::identity())) {
    weight_zeros = spread<int32_t>(ctx, weights.zero_points, columns, "zero points");
  }
  const int32_t zero = x.zero_point + left_shift;
  std::transform(weights.sums.begin(), weights.sums.end(), offsets.begin(), offsets.begin(),
                 [zero](uint32_t sum, uint32_t offset) { return offset - zero * sum; });
  for (int64_t i = 0; i < columns; i += Floats::size) {
    (Floats::load(&scales[i]) * x.scale / output_scale).store(&scales[i]);
    (Floats::load(&shifts[i]) / output_scale).store(&shifts[i]);
  }
}

[[gnu::noinline]] void SumWriter::write(const SumTile& tile, const int32_t* row_sums) const {
  const auto as_codes = [to = codes, writer = rounding](UInt32s, Floats steps, int64_t place,
                                                        int64_t lanes) {
    writer.store(steps, to + place, lanes);
  };
  if (codes != nullptr) return write_with(*this, tile, row_sums, as_codes);
  const auto as_integers = [to = integers](UInt32s sums, Floats, int64_t place, int64_t lanes) {
    // A size that the compiler knows gives one store.
    lanes == Floats::size
        ? std::memcpy(to + place, &sums, sizeof(sums))
        : std::memcpy(to + place, &sums, sizeof(int32_t) * static_cast<size_t>(lanes));
  };
  if (integers != nullptr) return write_with(*this, tile, row_sums, as_integers);
  write_with(*this, tile, row_sums,
             [to = epilogue](UInt32s, Floats sums, int64_t place, int64_t lanes) {
               to.store(sums, place, lanes);
             });
  epilogue.activation(epilogue.y + tile.first_row * columns + tile.first_column, tile.rows,
                      tile.columns, columns, tile.first_column);
}

void byte_product(Context& ctx, const products::LeftRows& a, const int8_t* weights,
                  int64_t first_column, int64_t columns, const SumWriter& writer) {
  const Tensor<int32_t> sums =
      writer.weight_zeros.present() ? sums_of_rows(ctx, a) : Tensor<int32_t>();
  const int64_t steps = std::ssize(a.runs) * ceil_div(a.run_length, 4);
  const auto b = PanelsOf<Quad>::packed(reinterpret_cast<const Quad*>(weights), steps);
  const ByteKernel::Product product{{a, columns, weights}, b, first_column, writer, sums.data()};
  const double cost = 0.3 * product_cost(a.count, columns, a.depth());
  compute_product(&ctx, products::microkernel<ByteKernel>, product, cost);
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
  byte_product(ctx, rows, weights.codes.data(), 0, weights.outputs(), writer);
}

}  // namespace onnxconv
