// What the microkernels for bytes share, and the one that suits any family of instructions.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/product_driver.hpp"
#include "onnxconv/kernels/sum_writer.hpp"

namespace onnxconv::products {

/// A word of weights: four steps of depth in one column.
using Quad = std::array<int8_t, 4>;

struct ByteProduct : Operands {
  PanelsOf<Quad> b;
  int64_t first_column;
  const SumWriter& writer;
  const int32_t* row_sums;

  /// Writes the driver's tiles, each of which `sum(cursor, place)` sums over the whole depth.
  template <class Left, int Rows, class Sum>
  [[gnu::always_inline]] void for_each_tile(Tiles& tiles, const Sum& sum) const {
    const PanelsOf<Quad> panels{b.from(0, tiles.first_column).data, b.panel_stride};
    SumTile result;
    result.first_column = first_column + tiles.first_column;
    result.columns = tiles.columns;
    for (int64_t first = 0; first < tiles.rows; first += result.rows) {
      result.first_row = tiles.first_row + first;
      result.rows = min_dim(SumTile::most_rows / Rows * Rows, tiles.rows - first);
      for (int64_t row = 0; row < result.rows; row += Rows) {
        TileCursor<Left, 4, Quad, Rows> at(tiles, first + row, panels);
        sum(at, result.from(row));
      }
      writer.write(result, row_sums);
    }
  }
};

constexpr Blocking byte_blocking(int64_t left_size, int rows, int vectors) {
  return {.left_size = left_size,
          .step = 4,
          .tile_rows = rows,
          .tile_vectors = vectors,
          .vector_width = simd::Floats::size};
}

/// Sums in 32 bits, with the family's `add_run`.
template <class Family>
struct ByteKernel {
  using Product = ByteProduct;
  static constexpr Blocking blocking =
      byte_blocking(sizeof(LeftByte), Family::rows, Family::vectors);

  template <int Rows, int Vectors>
  static void multiply(const Product& p, Tiles& tiles) {
    p.for_each_tile<LeftByte, Rows>(
        tiles, [&](auto at, SumTile::Place place) __attribute__((always_inline)) {
          Tile<Rows, Vectors, simd::Int32s> tile;
          for (const int64_t run : tiles.runs) {
            Family::add_run(tile, at.run(run, tiles.run_length));
          }
          tile.for_each([&](simd::Int32s sum, int row, int vector) { place(row, vector) = sum; });
        });
  }
};

}  // namespace onnxconv::products
