// WebAssembly with SIMD128.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"

#if defined(__wasm_simd128__)
namespace onnxconv::simd {

template <class Family>
struct Wasm : Portable<Family> {
  template <class T>
  static Int32s widen(const T* from) {
    if constexpr (sizeof(T) == 2) {
      return wasm_u32x4_load16x4(from);
    } else if constexpr (std::is_signed_v<T>) {
      return wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(from)));
    } else {
      return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(from)));
    }
  }

  static Floats load_halves(const Float16* from) {
    constexpr int32_t bias_difference = (127 - 15) << 23;
    const Int32s halves = widen(from);
    const Int32s size = halves & 0x7fff;
    // Infinities and NaNs get the difference twice, which fills their exponent.
    const Int32s normal = (size << 13) + bias_difference + ((size >= 0x7c00) & bias_difference);
    const auto subnormal = std::bit_cast<Int32s>(to_floats(size) * 0x1p-24F);
    const Int32s sign = wasm_i32x4_shl(halves ^ size, 16);
    return std::bit_cast<Floats>(wasm_v128_bitselect(subnormal, normal, size < 0x400) | sign);
  }

  static void store_bytes(Int32s x, void* to, int64_t count) {
    if (count != Floats::size) return Portable<Family>::store_bytes(x, to, count);
    wasm_v128_store32_lane(to, wasm_i8x16_swizzle(x, wasm_i32x4_const_splat(0x0c080400)), 0);
  }

  static void store_codes(Int32s first, Int32s second, uint8_t flip, uint8_t* to) {
    const Int32s shorts = wasm_u16x8_narrow_i32x4(first, second);
    wasm_v128_store64_lane(to, wasm_u8x16_narrow_i16x8(shorts, shorts) ^ wasm_u8x16_splat(flip), 0);
  }

  static Int32s dot_halves(Int32s a, Int32s b) { return wasm_i32x4_dot_i16x8(a, b); }

  /// Widened once for each product, a row's pairs are loaded as dot_halves wants them.
  using Left = int16_t;
  static constexpr int rows = 4;
  static constexpr int vectors = 2;

  template <class Tile>
  [[gnu::always_inline]] static void add_run(Tile& tile, auto& at) {
    do {
      // Each column's first two bytes go to the low half, and its other two to the high half.
      std::array<Int32s, Tile::vectors> pairs;
      unrolled<Tile::vectors>([&](int v) {
        const Int32s words = load_words(at.b.vector(v));
        pairs[v] = wasm_i16x8_shuffle(words, words, 0, 2, 4, 6, 1, 3, 5, 7);
      });
      unrolled<2>([&](int half) {
        tile.for_each([&](Int32s& sums, int row, int v) {
          const Int32s right = half == 0 ? wasm_i16x8_extend_low_i8x16(pairs[v])
                                         : wasm_i16x8_extend_high_i8x16(pairs[v]);
          sums = wasm_i32x4_add(sums, dot_halves(repeat_word(at.left(row) + 2 * half), right));
        });
      });
    } while (at.advance());
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Wasm
#endif
