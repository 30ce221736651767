// The GGUF formats in which four or eight elements together are a point of a grid. Each function
// gives element i of a block of 256.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "onnxconv/kernels/gguf_block.hpp"
#include "onnxconv/kernels/gguf_points.hpp"

namespace onnxconv::gguf {

inline int of_eight(uint16_t point, int i) { return std::array{8, 25, 43}[point >> i % 8 * 2 & 3]; }
inline int of_four(uint16_t point, int i) { return point >> i % 4 * 4 & 15; }
inline float signed_by(int negative, float size) { return negative != 0 ? -size : size; }

/// Seven signs are stored, and the eighth makes the negative ones even in number.
inline int sign_of_eight(int seven, int i) {
  return i % 8 < 7 ? seven >> i % 8 & 1 : std::popcount(static_cast<unsigned>(seven)) & 1;
}

inline float step_scale(Block b, int steps, float unit) {
  return b.half(0) * (0.5F + static_cast<float>(steps)) * unit;
}

/// Four bytes at `start` hold the signs of 32 elements, and then their scale.
inline float with_shared_word(Block b, int start, int i, float unit, int size) {
  const float scale = step_scale(b, b.field(start, 4, 7), unit);
  return signed_by(sign_of_eight(b.field(start, 7, i / 8 % 4), i), times(scale, size));
}

inline float iq2_xxs(Block b, int i) {
  const int start = 2 + i / 32 * 8;
  return with_shared_word(b, start + 4, i, 0.25F,
                          of_eight(iq2xxs_points[b.bytes[start + i / 8 % 4]], i));
}

inline float iq2_xs(Block b, int i) {
  const int word = b.word(2 + i / 8 * 2);
  const float scale = step_scale(b, b.field(66, 4, i / 16), 0.25F);
  return signed_by(sign_of_eight(word >> 9, i),
                   times(scale, of_eight(iq2xs_points[word & 511], i)));
}

inline float iq2_s(Block b, int i) {
  const int point = b.bytes[2 + i / 8] | b.field(66, 2, i / 8) << 8;
  const float scale = step_scale(b, b.field(74, 4, i / 16), 0.25F);
  return signed_by(b.field(34, 1, i), times(scale, of_eight(iq2s_points[point], i)));
}

inline float iq3_xxs(Block b, int i) {
  constexpr std::array sizes{4, 12, 20, 28, 36, 44, 52, 62};
  return with_shared_word(b, 66 + i / 32 * 4, i, 0.5F,
                          sizes[of_four(iq3xxs_points[b.bytes[2 + i / 4]], i)]);
}

inline float iq3_s(Block b, int i) {
  const int point = b.bytes[2 + i / 4] | b.field(66, 1, i / 4) << 8;
  const float scale = times(b.half(0), 2 * b.field(106, 4, i / 32) + 1);
  return signed_by(b.field(74, 1, i), times(scale, 2 * of_four(iq3s_points[point], i) + 1));
}

/// -1, 0 or 1, shifted up or down by an eighth.
inline float shifted_ternary(int point, int i, int down) {
  return std::array{0.0F, 1.0F, -1.0F}[iq1s_points[point] >> i % 8 * 2 & 3] +
         signed_by(down, 0.125F);
}

inline float iq1_s(Block b, int i) {
  const int start = 34 + i / 32 * 2;
  const int point = b.bytes[2 + i / 8] | b.field(start, 3, i / 8 % 4) << 8;
  return times(b.half(0), 2 * b.field(start, 3, 4) + 1) *
         shifted_ternary(point, i, b.field(start, 1, 15));
}

inline float iq1_m(Block b, int i) {
  // The top bits of the four words of scales make up the block's own.
  uint16_t overall = 0;
  for (int part = 0; part < 4; ++part) {
    overall |= static_cast<uint16_t>(b.field(48 + 2 * part, 4, 3) << 4 * part);
  }
  const int high = b.field(32, 4, i / 8);
  const float scale =
      times(Float16::from_bits(overall), 2 * b.field(48 + i / 64 * 2, 3, i / 16 % 4) + 1);
  return scale * shifted_ternary(b.bytes[i / 8] | (high & 7) << 8, i, high & 8);
}

}  // namespace onnxconv::gguf
