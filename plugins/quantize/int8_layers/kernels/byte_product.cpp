// Threads share blocks of rows by strips of columns. A tile sums over the whole depth in registers,
// while the next strip of weights is on its way from memory.
#include "onnxconv/kernels/byte_product.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace onnxconv {
namespace {

using simd::Floats;
using simd::Int32s;
using simd::unrolled;

// Without an instruction for dot products of bytes, each operand takes two registers.
constexpr int most_rows = sizeof(simd::Quads<int8_t>) == sizeof(Int32s) ? SumTile::most_rows : 4;
constexpr int most_vectors = simd::registers / 8;
constexpr int64_t strip_width = 64;
// The bytes of four inputs for each column of a panel.
constexpr int64_t line = 4 * panel_width;

template <class Store>
[[gnu::always_inline]] inline void write_with(const SumWriter& writer, const SumTile& tile,
                                              const int32_t* row_sums, const Store& store) {
  const int64_t stride = writer.stride;
  const int64_t rows = tile.rows;
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const int64_t column = tile.first_column + v * Floats::size;
    const int64_t lanes = std::min<int64_t>(Floats::size, tile.columns - v * Floats::size);
    const Int32s offset = simd::load_words(writer.offsets + column);
    const Floats scale = Floats::load(writer.scales + column);
    const Floats shift = Floats::load(writer.shifts + column);
    int64_t place = tile.first_row * stride + column;
    for (int64_t row = 0; row < rows; ++row, place += stride) {
      Int32s sum = tile.sums[v][row] + offset;
      if (row_sums != nullptr) {
        sum -= simd::load_words(writer.weight_zeros + column) * row_sums[tile.first_row + row];
      }
      store(multiply_add(simd::to_floats(sum), scale, shift), place, lanes);
    }
  }
}

struct TileJob {
  const ByteRows& a;
  const int8_t* weights;
  int64_t panel_bytes;
  int64_t quads;
  Lookahead lookahead;
};

template <int Rows, int Vectors>
[[gnu::flatten]] void sum_tile(TileJob& job, SumTile& tile) {
  std::array<const uint8_t*, Rows> a;
  std::array<std::array<Int32s, Vectors>, Rows> sums;
  unrolled<Rows>([&](int row) {
    a[row] = job.a.row(tile.first_row + row);
    unrolled<Vectors>([&](int v) { sums[row][v] = Int32s{}; });
  });
  const int8_t* b = job.weights;
  const int64_t panel_bytes = job.panel_bytes;
  Lookahead lookahead = job.lookahead;
  const int64_t* run = job.a.runs.data();
  do {
    int64_t k = *run;
    const int64_t end = k + 4 * job.quads;
    do {
      std::array<simd::Quads<int8_t>, Vectors> right;
      unrolled<Vectors>([&](int v) {
        const int column = v * Floats::size;
        const int8_t* from = b + column / panel_width * panel_bytes + column % panel_width * 4;
        right[v] = simd::Quads<int8_t>(simd::load_words(from));
      });
      unrolled<Rows>([&](int row) {
        const simd::Quads<uint8_t> left(simd::repeat_word(a[row] + k));
        unrolled<Vectors>([&](int v) { sums[row][v] = add_dots(sums[row][v], left, right[v]); });
      });
      b += line;
      lookahead.advance();
    } while ((k += 4) != end);
  } while (++run != job.a.runs.data() + job.a.runs.size());
  job.lookahead = lookahead;
  unrolled<Rows>(
      [&](int row) { unrolled<Vectors>([&](int v) { tile.sums[v][row] = sums[row][v]; }); });
}

template <int... I>
constexpr auto tile_functions(std::integer_sequence<int, I...> /*indices*/) {
  return std::array{&sum_tile<I / most_vectors + 1, I % most_vectors + 1>...};
}

struct Product {
  const ByteRows& a;
  const int8_t* weights;
  int64_t first_column;
  int64_t columns;
  const SumWriter& writer;
  const int32_t* row_sums;
  int64_t quads = ceil_div(a.run_length, 4);
  int64_t panel_bytes = std::ssize(a.runs) * quads * line;

  const int8_t* weights_at(int64_t column) const {
    return weights + column / panel_width * panel_bytes + column % panel_width * 4;
  }

  void compute(int64_t first_row, int64_t rows, int64_t start, bool fetch_next) const {
    static constexpr auto functions =
        tile_functions(std::make_integer_sequence<int, most_rows * most_vectors>{});
    constexpr int64_t width = most_vectors * Floats::size;
    const int64_t end = std::min(start + strip_width, columns);
    // Nearly equal tiles, since one of a single row would wait on its own sums.
    const int64_t tiles = ceil_div(rows, most_rows);
    const int64_t short_rows = rows / tiles;
    const int64_t tall_tiles = rows - short_rows * tiles;
    TileJob job{a, nullptr, panel_bytes, quads, {reinterpret_cast<uintptr_t>(weights_at(start))}};
    if (fetch_next && end < columns) {
      const int64_t step = ceil_div(4 * strip_width, tiles * (strip_width / width));
      job.lookahead = {reinterpret_cast<uintptr_t>(weights_at(end)),
                       static_cast<uintptr_t>(std::min(step, line))};
    }
    SumTile tile;
    for (int64_t column = start; column < end; column += width) {
      job.weights = weights_at(column);
      tile.first_column = first_column + column;
      tile.columns = std::min(width, end - column);
      tile.first_row = first_row;
      for (int64_t i = 0; i < tiles; ++i, tile.first_row += tile.rows) {
        tile.rows = short_rows + (i < tall_tiles ? 1 : 0);
        const int64_t index = (tile.rows - 1) * most_vectors + (tile.columns - 1) / Floats::size;
        functions[static_cast<size_t>(index)](job, tile);
        writer.write(tile, row_sums);
      }
    }
  }
};

int32_t sum_of_run(const uint8_t* run, int64_t length) {
  constexpr auto step = static_cast<int64_t>(sizeof(Int32s));
  const simd::Quads<int8_t> ones(Int32s{} + 0x01010101);
  Int32s sums{};
  int64_t k = 0;
  for (; k + step <= length; k += step) {
    sums = add_dots(sums, simd::Quads<uint8_t>(simd::load_words(run + k)), ones);
  }
  const auto lanes = std::bit_cast<std::array<int32_t, Floats::size>>(sums);
  return std::accumulate(run + k, run + length, std::accumulate(lanes.begin(), lanes.end(), 0));
}

Tensor<int32_t> sums_of_rows(Context& ctx, const ByteRows& a) {
  Tensor<int32_t> sums = ctx.filled<int32_t>({a.count}, 0);
  const double cost = 0.03 * static_cast<double>(std::ssize(a.runs) * a.run_length);
  ctx.parallel_for(a.count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      for (const int64_t run : a.runs) {
        sums[i] += sum_of_run(a.row(i) + run, a.run_length);
      }
    }
  });
  return sums;
}

}  // namespace

void SumWriter::write(const SumTile& tile, const int32_t* row_sums) const {
  if (codes != nullptr) {
    return write_with(*this, tile, row_sums,
                      [to = codes, writer = rounding](Floats steps, int64_t place, int64_t lanes) {
                        writer.store(steps, to + place, lanes);
                      });
  }
  write_with(*this, tile, row_sums, [to = epilogue](Floats sums, int64_t place, int64_t lanes) {
    to.store(sums, place, lanes);
  });
  epilogue.activation(epilogue.y + tile.first_row * stride + tile.first_column, tile.rows,
                      tile.columns, stride);
}

void byte_product(Context& ctx, const ByteRows& a, const int8_t* weights, int64_t first_column,
                  int64_t columns, const SumWriter& writer) {
  const Tensor<int32_t> row_sums =
      writer.weight_zeros != nullptr ? sums_of_rows(ctx, a) : Tensor<int32_t>();
  const Product product{a, weights, first_column, columns, writer, row_sums.data()};
  const int64_t depth = std::ssize(a.runs) * a.run_length;
  // Weights that stay in the cache cost nothing to revisit, and short blocks write in order.
  const bool small_weights = depth * columns <= 128 * 1024;
  const int64_t strips = ceil_div(columns, strip_width);
  int64_t blocks = ceil_div(a.count, small_weights ? 48 : 240);
  if (blocks * strips < 8 * ctx.threads() && strips % ctx.threads() != 0) {
    blocks = std::min(ceil_div(blocks, ctx.threads()) * ctx.threads(), a.count);
  }
  const double cost = 0.3 * product_cost(a.count / blocks, strip_width, depth);
  ctx.parallel_for(blocks * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t block = i / strips;
      const int64_t first_row = a.count * block / blocks;
      product.compute(first_row, a.count * (block + 1) / blocks - first_row,
                      i % strips * strip_width, !small_weights || block == 0);
    }
  });
}

}  // namespace onnxconv
