// The loops that multiply floats, for any processor. simd::Floats gives them its width.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onnxconv/kernels/matrix_product.hpp"

namespace onnxconv {

struct PortableFloats {
  /// The largest tile.
  static constexpr int rows = tile_rows;
  static constexpr int vectors = simd::registers / 8;

  /// Adds the products of a run, to which a TileCursor leads.
  static void add_run(auto& tile, auto& at) {
    do {
      tile.add_outer_product([&](int row) { return *at.left(row); }, at.b);
    } while (at.advance());
  }

  /// One row only waits for memory, which is fastest when a few panels are read side by side.
  /// Computes the columns from `first` up to `end`, with packed `weights` in place of `b`, which
  /// `load` widens. To keep the adders busy, sums are split `Ways` ways, and `LoneWays` in the
  /// panels left over.
  template <int Together, int Ways, int LoneWays, class T>
  static void multiply_row(const MatrixProduct& p, const PanelsOf<T>& weights, int64_t first,
                           int64_t end, auto load) {
    for (; first + (Together - 1) * panel_width < end; first += Together * panel_width) {
      multiply_panels<Together, Ways>(p, weights, first, load);
    }
    for (; first < end; first += panel_width) {
      multiply_panels<1, LoneWays>(p, weights, first, load);
    }
  }

 private:
  template <int Count, int Ways, class T>
  [[gnu::flatten]] static void multiply_panels(const MatrixProduct& p, const PanelsOf<T>& weights,
                                               int64_t column, auto load) {
    using simd::Floats;
    constexpr int panel_vectors = panel_width / Floats::size;
    std::array<Tile<1, Count * panel_vectors>, Ways> parts;
    const PanelsOf<T> b{weights.from(0, column).data, weights.panel_stride};
    const auto add_step = [&](int way, int64_t k) {
      parts[way].for_each([&](Floats& sum, int, int vector) {
        sum = multiply_add(Floats(p.a[k]), load(b.from(k, 0).vector(vector)), sum);
      });
    };
    int64_t k = 0;
    for (; k + Ways <= p.depth; k += Ways) {
#pragma GCC unroll 4
      for (int way = 0; way < Ways; ++way) {
        add_step(way, k + way);
      }
    }
    for (; k < p.depth; ++k) {
      add_step(0, k);
    }
#pragma GCC unroll 4
    for (int way = 1; way < Ways; ++way) {
      parts[0].for_each([&](Floats& sum, int, int v) { sum = sum + parts[way].sums[0][v]; });
    }
    const int64_t columns = std::min(Count * panel_width, p.columns - column);
    p.c.finish<(Count - 1) * panel_vectors>(parts[0], 0, 0, column, columns);
  }
};

}  // namespace onnxconv

#define ONNXCONV_FLOATS PortableFloats
