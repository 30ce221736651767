// What a family of instructions provides for narrow numbers, written for any processor. Another
// family derives from this, and hides what it does better. `Family` is the one that was chosen.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "onnxconv/kernels/simd_integers.hpp"
#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::simd {

template <class Family>
struct Portable {
  /// One element of 8 or 16 bits for each lane. Only int8_t brings its sign.
  template <class T>
  static Int32s widen(const T* from) {
    Int32s lanes{};
    for (int i = 0; i < Floats::size; ++i) {
      lanes[i] = std::bit_cast<std::conditional_t<sizeof(T) == 2, uint16_t, T>>(from[i]);
    }
    return lanes;
  }

  static Floats load_halves(const Float16* from) {
    std::array<float, Floats::size> wide;
    std::copy_n(from, Floats::size, wide.begin());
    return Floats::load(wide.data());
  }

  /// Writes the low bytes of the first `count` lanes.
  static void store_bytes(Int32s x, void* to, int64_t count) {
    for (int i = 0; i < Floats::size && i < count; ++i) {
      static_cast<uint8_t*>(to)[i] = static_cast<uint8_t>(x[i]);
    }
  }

  /// The same for two whole vectors, whose lanes are from 0 to 255. Each byte is xor-ed with
  /// `flip`.
  static void store_codes(Int32s first, Int32s second, uint8_t flip, uint8_t* to) {
    Family::store_bytes(first ^ flip, to, Floats::size);
    Family::store_bytes(second ^ flip, to + Floats::size, Floats::size);
  }

  /// The same for four, whose lanes fit in 16 bits, and stop at 0 and at 255.
  static void store_saturated(const std::array<Int32s, 4>& codes, uint8_t flip, uint8_t* to) {
    const auto limited = [&, top = Int32s{} + 255](size_t i) {
      const Int32s raised = codes[i] > 0 ? codes[i] : Int32s{};
      return raised < top ? raised : top;
    };
    Family::store_codes(limited(0), limited(1), flip, to);
    Family::store_codes(limited(2), limited(3), flip, to + 2 * Floats::size);
  }

  /// Replaces each of `count` bytes by its entry in a table of 256.
  static void look_up(const uint8_t* from, int64_t count, const uint8_t* table, uint8_t* to) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; ++i) {
      to[i] = table[from[i]];
    }
  }

  /// In each lane, the dot product of the two signed 16-bit halves of `a` with those of `b`.
  static Int32s dot_halves(Int32s a, Int32s b) {
    return ((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16);
  }

  /// Four bytes in each lane, in the form that add_dots wants. These are spread to 16 bits, since
  /// x86's older instruction for products of bytes saturates.
  struct Quads {
    Int32s even;
    Int32s odd;
  };
  /// Each byte is below 2^Bits.
  template <int Bits>
  static Quads unsigned_quads(Int32s words) {
    return {words & 0x00ff00ff, std::bit_cast<Int32s>(std::bit_cast<UInt16s>(words) >> 8)};
  }
  static Quads signed_quads(Int32s words) {
    const auto raised = std::bit_cast<Int16s>(std::bit_cast<UInt16s>(words) << 8);
    return {std::bit_cast<Int32s>(raised >> 8),
            std::bit_cast<Int32s>(std::bit_cast<Int16s>(words) >> 8)};
  }
  /// The same, where all the lanes are equal.
  static auto repeated_quads(Int32s words) { return Family::signed_quads(words); }
  /// Adds to each lane the dot product of its four unsigned bytes in `a` with the signed ones in
  /// `b`. The sums wrap, and never saturate.
  static Int32s add_dots(Int32s sums, const Quads& a, const Quads& b) {
    const Int32s dots = Family::dot_halves(a.even, b.even) + Family::dot_halves(a.odd, b.odd);
    return wrapping_sum(sums, dots);
  }

  /// Whether the quickest product of bytes is one that saturates, so that its use needs a proof
  /// that it will not. Such a family has what short_sums.hpp lists.
  static constexpr bool has_short_sums = false;

  /// The microkernel of byte_product. It gets its left operand as uint8_t, int8_t or int16_t, and
  /// has a largest tile. Here each operand takes two registers.
  using Left = uint8_t;
  static constexpr int rows = 4;
  static constexpr int vectors = registers / 8;
  /// The rows of block_linear's tile, which has two vectors.
  static constexpr int block_rows = 4;

  /// Adds the products of a run, to which a TileCursor leads, to a Tile of Int32s.
  template <class Tile>
  static void add_run(Tile& tile, auto& at) {
    do {
      std::array<decltype(Family::signed_quads(Int32s{})), Tile::vectors> right;
      unrolled<Tile::vectors>(
          [&](int v) { right[v] = Family::signed_quads(load_words(at.b.vector(v))); });
      unrolled<Tile::rows>([&](int row) {
        const auto left = Family::template unsigned_quads<8>(repeat_word(at.left(row)));
        auto& sums = tile.sums[row];
        unrolled<Tile::vectors>(
            [&](int v) { sums[v] = Family::add_dots(sums[v], left, right[v]); });
      });
    } while (at.advance());
  }
};

}  // namespace onnxconv::simd

#define ONNXCONV_INSTRUCTIONS Portable
