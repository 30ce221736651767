// A family in plain C++, whose tile for bytes has odd sizes and another left operand.
#pragma once

#include <cstdio>

#include "onnxconv/kernels/instructions_portable.hpp"

namespace onnxconv::simd {

template <class Family>
struct OddBytes : Portable<Family> {
  using Left = int8_t;
  static constexpr int rows = 7;
  static constexpr int vectors = 1;
  static constexpr int block_rows = 3;

  template <class Tile>
  static void add_run(Tile& tile, auto& at) {
    [[maybe_unused]] static const int once = std::fprintf(
        stderr, "left of %zu bits in tiles of %d rows\n", 8 * sizeof(Left), Tile::rows);
    do {
      for (int row = 0; row < Tile::rows; ++row) {
        for (int lane = 0; lane < Floats::size; ++lane) {
          for (int k = 0; k < 4; ++k) {
            tile.sums[row][0][lane] += at.left(row)[k] * at.b.vector(0)[lane][k];
          }
        }
      }
    } while (at.advance());
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS OddBytes
