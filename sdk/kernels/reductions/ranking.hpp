// Floats in descending order, by sorting integers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>

namespace onnxconv {

/// A number that is lower for a larger float. A NaN is the largest, and the two zeros are equal.
inline uint32_t descending_key(float x) {
  const auto bits = std::bit_cast<uint32_t>(x + 0.0F);
  // NOLINTNEXTLINE(misc-redundant-expression)
  return x != x ? 0 : bits >> 31 != 0 ? bits : ~bits << 1 >> 1;
}

struct Ranked {
  uint32_t key;
  uint32_t index;
};

/// Sorts by the keys, and keeps the order of equal ones. `spare` has room for as many. Comparisons
/// of scores defeat the prediction of branches, so all but a few are sorted a byte at a time.
inline void sort_ranked(Ranked* items, int64_t count, Ranked* spare) {
  if (count < 48) {
    for (int64_t i = 1; i < count; ++i) {
      for (int64_t at = i; at > 0 && items[at].key < items[at - 1].key; --at) {
        std::swap(items[at], items[at - 1]);
      }
    }
    return;
  }
  std::array<std::array<uint32_t, 256>, 4> places{};
  for (int64_t i = 0; i < count; ++i) {
    for (int digit = 0; digit < 4; ++digit) {
      ++places[digit][items[i].key >> 8 * digit & 255];
    }
  }
  for (int digit = 0; digit < 4; ++digit, std::swap(items, spare)) {
    std::exclusive_scan(places[digit].begin(), places[digit].end(), places[digit].begin(), 0U);
    for (int64_t i = 0; i < count; ++i) {
      spare[places[digit][items[i].key >> 8 * digit & 255]++] = items[i];
    }
  }
}

}  // namespace onnxconv
