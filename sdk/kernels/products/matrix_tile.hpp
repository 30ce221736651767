// The innermost loop of every matrix product: a few rows by a few vectors, summed in registers.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/runtime/simd.hpp"

namespace onnxconv {

/// The largest tile whose sums and operands fit in the processor's registers.
inline constexpr int tile_rows = 6;
inline constexpr int tile_vectors = simd::registers / 8;
inline constexpr int tile_columns = tile_vectors * simd::Floats::size;

/// The right operand of a product, in panels: element (k, j) is
/// `data[j / 16 * panel_stride + k * depth_stride + j % 16]`. Whole vectors are read.
struct Panels {
  const float* data = nullptr;
  int64_t panel_stride = 0;
  int64_t depth_stride = panel_width;

  /// A matrix in the packed layout.
  static Panels packed(const float* data, int64_t depth) { return {data, depth * panel_width}; }
  /// A row-major matrix as it is. Its number of columns must be a multiple of 16.
  static Panels row_major(const float* data, int64_t stride) { return {data, panel_width, stride}; }

  /// The part that starts at (k, column), where the column is a multiple of tile_columns or of 16.
  Panels from(int64_t k, int64_t column) const {
    const int64_t offset = column / panel_width * panel_stride + column % panel_width;
    return {data + offset + k * depth_stride, panel_stride, depth_stride};
  }
};

/// Packs the matrix whose element (k, j) is `from[k * depth_stride + j * column_stride]` into
/// packed_size(depth, columns) floats at `to`.
Panels pack_matrix(const float* from, int64_t depth, int64_t columns, int64_t depth_stride,
                   int64_t column_stride, float* to);

/// The address of `data[offset]`. As an integer, it may lie outside the array.
inline uintptr_t address_of(const float* data, int64_t offset = 0) {
  return reinterpret_cast<uintptr_t>(data) + static_cast<uintptr_t>(offset) * sizeof(float);
}

/// Asks the nearest cache for `data[offset]`, which need not exist.
[[gnu::always_inline]] inline void prefetch(const float* data, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address_of(data, offset)));
}

/// Memory that a tile asks the cache for as it works, `step` bytes further for each unit of depth.
struct Lookahead {
  uintptr_t address = 0;
  uintptr_t step = 0;

  void advance() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address += step;
  }
};

/// Sums for Rows x Vectors vectors of a product. They stay in registers if every loop over them is
/// unrolled, as for_each is.
template <int Rows, int Vectors>
struct Tile {
  std::array<std::array<simd::Floats, Vectors>, Rows> sums;

  [[gnu::always_inline]] Tile() {
    for_each([](simd::Floats& sum, int, int) { sum = 0.0F; });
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
      right[vector] = Floats::load(b.from(0, int64_t{vector} * Floats::size).data);
    }
    for_each([&](Floats& sum, int row, int vector) {
      sum = multiply_add(Floats(a(row)), right[vector], sum);
    });
  }

  /// Adds the product of `depth` columns of `a`, whose rows start `stride` apart, with `b`.
  [[gnu::always_inline]] void add_product(const float* a, int64_t stride, Panels b, int64_t depth) {
    for (int64_t k = 0; k < depth; ++k, b.data += b.depth_stride) {
      add_outer_product([&](int row) { return a[row * stride + k]; }, b);
    }
  }
};

}  // namespace onnxconv
