// The innermost loop of every matrix product: a few rows by a few vectors, summed in registers.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/prefetch.hpp"
#include "onnxconv/runtime/shape.hpp"
#include "onnxconv/runtime/simd.hpp"

namespace onnxconv {

/// The rows of a tile of floats whose sums and operands fit in the processor's registers.
inline constexpr int tile_rows = 6;

/// Roughly the nanoseconds that so many multiply-adds of floats take, for Context::parallel_for.
constexpr double product_cost(int64_t rows, int64_t columns, int64_t depth) {
  // A few rows wait for memory, and take as long as a tile's would.
  return static_cast<double>(max_dim(rows, tile_rows) * columns) * static_cast<double>(depth + 8) /
         (6.0 * simd::Floats::size);
}

/// The right operand of a product, in panels. Whole vectors are read.
template <class T>
struct PanelsOf {
  const T* data = nullptr;
  int64_t panel_stride = 0;
  int64_t depth_stride = panel_width;

  /// A matrix in the packed layout.
  static PanelsOf packed(const T* data, int64_t depth) { return {data, depth * panel_width}; }
  /// A row-major matrix as it is. Its columns must fill whole panels.
  static PanelsOf row_major(const T* data, int64_t stride) { return {data, panel_width, stride}; }

  /// The part that starts at (k, column). One that starts inside a panel ends with that panel.
  PanelsOf from(int64_t k, int64_t column) const {
    const int64_t offset = column / panel_width * panel_stride + column % panel_width;
    return {data + offset + k * depth_stride, panel_stride, depth_stride};
  }
  /// The start of a vector of columns in the first row.
  const T* vector(int64_t index) const { return from(0, index * simd::Floats::size).data; }
};
using Panels = PanelsOf<float>;

/// Sums for Rows x Vectors vectors of a product. They stay in registers if every loop over them is
/// unrolled, as for_each is.
template <int Rows, int Vectors, class Sum = simd::Floats>
struct Tile {
  static constexpr int rows = Rows;
  static constexpr int vectors = Vectors;
  std::array<std::array<Sum, Vectors>, Rows> sums;

  [[gnu::always_inline]] Tile() {
    for_each([](Sum& sum, int, int) { sum = Sum{}; });
  }

  /// Calls `body(sum, row, vector)` for each sum.
  template <class Body>
  [[gnu::always_inline]] void for_each(const Body& body) {
#pragma GCC unroll 32
    for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 32
      for (int vector = 0; vector < Vectors; ++vector) {
        body(sums[row][vector], row, vector);
      }
    }
  }

  /// Adds `a(row) * b(k, column)` to each sum, for one k.
  template <class Left>
  [[gnu::always_inline]] void add_outer_product(const Left& a, const Panels& b) {
    using simd::Floats;
    std::array<Floats, Vectors> right;
#pragma GCC unroll 32
    for (int vector = 0; vector < Vectors; ++vector) {
      right[vector] = Floats::load(b.vector(vector));
    }
    for_each([&](Floats& sum, int row, int vector) {
      sum = multiply_add(Floats(a(row)), right[vector], sum);
    });
  }
};

/// A tile's place along the depth. At each step, Step elements of a row meet one word of a column.
template <class Left, int Step, class Word, int Rows>
struct TileCursor {
  std::array<const Left*, Rows> a;
  PanelsOf<Word> b;
  Lookahead lookahead;
  int64_t k = 0;
  int64_t end = 0;

  /// For the tile that starts at row `first` of the driver's `tiles`.
  template <class Tiles>
  TileCursor(Tiles& tiles, int64_t first, const PanelsOf<Word>& right)
      : b(right), lookahead(tiles.next.take_share()) {
#pragma GCC unroll 32
    for (int row = 0; row < Rows; ++row) {
      a[row] = static_cast<const Left*>(tiles.a[first + row]);
    }
  }

  /// Moves to a run of elements, which is not empty.
  TileCursor& run(int64_t start, int64_t length) {
    k = start;
    end = start + length;
    return *this;
  }
  const Left* left(int row) const { return a[row] + k; }
  /// Goes on by a step, and tells whether the run has another.
  bool advance() {
    b.data += b.depth_stride;
    lookahead.advance();
    return (k += Step) != end;
  }
};

}  // namespace onnxconv
