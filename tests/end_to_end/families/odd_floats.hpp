// A family whose tile for floats has odd sizes, and takes two steps at a time.
#pragma once

#include <cstdio>

#include "onnxconv/kernels/floats_portable.hpp"

namespace onnxconv {

struct OddFloats : PortableFloats {
  static constexpr int rows = 5;
  static constexpr int vectors = 3 * panel_width / simd::Floats::size;

  template <class Tile>
  static void add_run(Tile& tile, auto& at) {
    [[maybe_unused]] static const int once =
        std::fprintf(stderr, "floats in tiles of %d rows\n", Tile::rows);
    while (at.end - at.k > 2) {
      for (int step = 0; step < 2; ++step, at.advance()) {
        tile.add_outer_product([&](int row) { return *at.left(row); }, at.b);
      }
    }
    PortableFloats::add_run(tile, at);
  }
};

}  // namespace onnxconv

#undef ONNXCONV_FLOATS
#define ONNXCONV_FLOATS OddFloats
