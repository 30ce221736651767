// The loop of a tile on AArch64, for floats and for bytes. One load brings a row's words for four
// steps of depth, and each step multiplies by one of its lanes.
#pragma once

#include "onnxconv/runtime/simd.hpp"

#if defined(__aarch64__) && defined(EIGEN_VECTORIZE_NEON)
#define ONNXCONV_NEON

#include <arm_neon.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace onnxconv::simd {

using NeonWords = uint32_t __attribute__((vector_size(16)));

/// With four vectors, the sums and operands of so many rows take 29 of the 32 registers.
inline constexpr int rows_by_lanes = 5;

/// Reads one word or four. The other lanes are zero.
template <int Count>
NeonWords load_lanes(const void* from) {
  NeonWords words;
  if constexpr (Count == 1) {
    // GCC 12 would clear a vector and insert the word.
    struct [[gnu::may_alias, gnu::packed]] Word {
      uint32_t bits;
    };
    asm("ldr %s0, %1" : "=w"(words) : "m"(*static_cast<const Word*>(from)));
  } else {
    std::memcpy(&words, from, sizeof(words));
  }
  return words;
}

/// `right` holds a step's weights. Each vector of them gives way to the next step's as soon as it
/// has been used, so that a processor that runs in order does not wait for the load.
template <class Family, int Lane, bool Last, class Tile>
[[gnu::always_inline]] inline void add_step_by_lane(Tile& tile, auto& at, const auto& left,
                                                    auto& right) {
  at.advance();
#pragma GCC unroll 4
  for (int vector = 0; vector < Tile::vectors; ++vector) {
#pragma GCC unroll 8
    for (int row = 0; row < Tile::rows; ++row) {
      auto& sums = tile.sums[row][vector];
      sums = Family::template add_lane<Lane>(sums, left[row], right[vector]);
    }
    if (!Last) right[vector] = load_lanes<4>(at.b.vector(vector));
  }
}

template <class Family, int... Lanes, class Tile>
[[gnu::always_inline]] inline void add_steps_by_lanes(Tile& tile, auto& at) {
  constexpr int steps = sizeof...(Lanes);
  std::array<NeonWords, Tile::rows> left;
  std::array<NeonWords, Tile::vectors> right;
#pragma GCC unroll 8
  for (int row = 0; row < Tile::rows; ++row) {
    left[row] = load_lanes<steps>(at.left(row));
  }
#pragma GCC unroll 4
  for (int vector = 0; vector < Tile::vectors; ++vector) {
    right[vector] = load_lanes<4>(at.b.vector(vector));
  }
  (add_step_by_lane<Family, Lanes, Lanes == steps - 1>(tile, at, left, right), ...);
}

/// Adds the products of a run, to which a TileCursor leads, with the family's
/// `add_lane<Lane>(sums, left, right)`. That is volatile assembly, which keeps this loop's order.
template <class Family>
[[gnu::always_inline]] inline void add_run_by_lanes(auto& tile, auto& cursor) {
  // Clang would read and write the caller's variables around each piece of volatile assembly.
  auto own = tile;
  auto at = cursor;
  constexpr auto four_steps = static_cast<int64_t>(sizeof(NeonWords) / sizeof(*at.left(0)));
  while (at.k <= at.end - four_steps) {
    add_steps_by_lanes<Family, 0, 1, 2, 3>(own, at);
  }
  while (at.k != at.end) {
    add_steps_by_lanes<Family, 0>(own, at);
  }
  tile = own;
  cursor = at;
}

}  // namespace onnxconv::simd
#endif
