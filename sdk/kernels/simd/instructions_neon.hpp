// What every AArch64 processor has.
#pragma once

#include "onnxconv/kernels/instructions_portable.hpp"
#include "onnxconv/kernels/neon_lanes.hpp"

#if defined(ONNXCONV_NEON)
namespace onnxconv::simd {

template <class Family>
struct Neon : Portable<Family> {
  template <class T>
  static Int32s widen(const T* from) {
    if constexpr (sizeof(T) == 2) {
      uint16x4_t halves;
      std::memcpy(&halves, from, sizeof(halves));
      return std::bit_cast<Int32s>(vmovl_u16(halves));
    } else if constexpr (std::is_signed_v<T>) {
      const auto bytes = std::bit_cast<int8x16_t>(load_lanes<1>(from));
      return vmovl_s16(vget_low_s16(vmovl_s8(vget_low_s8(bytes))));
    } else {
      constexpr uint32x4_t places{0xffffff00, 0xffffff01, 0xffffff02, 0xffffff03};
      return std::bit_cast<Int32s>(
          vqtbl1q_u8(std::bit_cast<uint8x16_t>(load_lanes<1>(from)), vreinterpretq_u8_u32(places)));
    }
  }

  static Floats load_halves(const Float16* from) {
    float16x4_t halves;
    std::memcpy(&halves, from, sizeof(halves));
    return Floats(vcvt_f32_f16(halves));
  }

  static void store_bytes(Int32s x, void* to, int64_t count) {
    if (count != Floats::size) return Portable<Family>::store_bytes(x, to, count);
    const int8x16_t bytes = vqtbl1q_s8(vreinterpretq_s8_s32(x), uint8x16_t{0, 4, 8, 12});
    const int32_t word = vreinterpretq_s32_s8(bytes)[0];
    std::memcpy(to, &word, sizeof(word));
  }

  static void store_codes(Int32s first, Int32s second, uint8_t flip, uint8_t* to) {
    const uint16x8_t shorts =
        vuzp1q_u16(vreinterpretq_u16_s32(first), vreinterpretq_u16_s32(second));
    vst1_u8(to, vmovn_u16(shorts) ^ vdup_n_u8(flip));
  }

  // An instruction looks in a quarter of the table, and leaves the lanes whose index is beyond it.
  static void look_up(const uint8_t* from, int64_t count, const uint8_t* table, uint8_t* to) {
    const uint8x16x4_t first = vld1q_u8_x4(table);
    const uint8x16x4_t second = vld1q_u8_x4(table + 64);
    const uint8x16x4_t third = vld1q_u8_x4(table + 128);
    const uint8x16x4_t fourth = vld1q_u8_x4(table + 192);
    for (; count >= 16; count -= 16, from += 16, to += 16) {
      const uint8x16_t codes = vld1q_u8(from);
      const uint8x16_t low = vqtbx4q_u8(vqtbl4q_u8(first, codes), second, codes ^ 64);
      const uint8x16_t high = vqtbx4q_u8(vqtbl4q_u8(third, codes ^ 128), fourth, codes ^ 192);
      vst1q_u8(to, low | high);
    }
    Portable<Family>::look_up(from, count, table, to);
  }

  static Int32s dot_halves(Int32s a, Int32s b) {
    const int16x8_t left = vreinterpretq_s16_s32(a);
    const int16x8_t right = vreinterpretq_s16_s32(b);
    return vpaddq_s32(vmull_s16(vget_low_s16(left), vget_low_s16(right)),
                      vmull_high_s16(left, right));
  }

  /// The instructions multiply signed bytes, so unsigned ones of 8 bits come in two parts.
  struct SplitQuads {
    Int32s low_bits;
    Int32s top_bit;
  };
  template <int Bits>
  static auto unsigned_quads(Int32s words) {
    if constexpr (Bits < 8) {
      return words;
    } else {
      return SplitQuads{words & 0x7f7f7f7f,
                        vreinterpretq_s32_u8(vshrq_n_u8(vreinterpretq_u8_s32(words), 7))};
    }
  }
  static Int32s signed_quads(Int32s words) { return words; }

  /// The bytes of `a` are below 128, so two products fit in 16 bits.
  static Int32s add_dots(Int32s sums, Int32s a, Int32s b) {
    const Products products = multiply(a, b);
    return add_pairs(sums, vpaddq_s16(products.low, products.high));
  }
  static Int32s add_dots(Int32s sums, const SplitQuads& a, auto b) {
    const auto low = std::bit_cast<UInt32s>(Family::add_dots(sums, a.low_bits, b));
    const auto top = std::bit_cast<UInt32s>(Family::add_dots(Int32s{}, a.top_bit, b));
    return std::bit_cast<Int32s>(low + (top << 7));
  }

  using Left = int8_t;
  static constexpr int rows = 4;
  static constexpr int vectors = 2;

  /// Each product is widened before it is added, on another pipe than the one that multiplies.
  /// That leaves two partial sums for each column until the run ends.
  template <class Tile>
  [[gnu::always_inline]] static void add_run(Tile& tile, auto& cursor) {
    auto at = cursor;  // as in add_run_by_lanes
    decltype(tile.sums) low;
    decltype(tile.sums) high;
    tile.for_each([&](Int32s sums, int row, int v) {
      low[row][v] = vzip1q_s32(sums, Int32s{});
      high[row][v] = vzip2q_s32(sums, Int32s{});
    });
    do {
      std::array<Int32s, Tile::rows> left;
      std::array<Int32s, Tile::vectors> right;
      unrolled<Tile::rows>([&](int row) { left[row] = repeat_word(at.left(row)); });
      unrolled<Tile::vectors>([&](int v) { right[v] = load_words(at.b.vector(v)); });
      unrolled<Tile::rows>([&](int row) {
        std::array<Products, Tile::vectors> products;
        unrolled<Tile::vectors>([&](int v) { products[v] = multiply(left[row], right[v]); });
        unrolled<Tile::vectors>([&](int v) {
          low[row][v] = add_pairs(low[row][v], products[v].low);
          high[row][v] = add_pairs(high[row][v], products[v].high);
        });
      });
    } while (at.advance());
    cursor = at;
    tile.for_each(
        [&](Int32s& sums, int row, int v) { sums = vpaddq_s32(low[row][v], high[row][v]); });
  }

 private:
  struct Products {
    int16x8_t low;
    int16x8_t high;
  };
  // Given intrinsics, GCC starts all of a tile's products at once, and runs out of registers.
  static Products multiply(Int32s a, Int32s b) {
    int16x8_t low;
    int16x8_t high;
    asm volatile("smull %0.8h, %1.8b, %2.8b" : "=w"(low) : "w"(a), "w"(b));
    asm volatile("smull2 %0.8h, %1.16b, %2.16b" : "=w"(high) : "w"(a), "w"(b));
    return {low, high};
  }
  static Int32s add_pairs(Int32s sums, int16x8_t products) {
    asm volatile("sadalp %0.4s, %1.8h" : "+w"(sums) : "w"(products));
    return sums;
  }
};

}  // namespace onnxconv::simd

#undef ONNXCONV_INSTRUCTIONS
#define ONNXCONV_INSTRUCTIONS Neon
#endif
