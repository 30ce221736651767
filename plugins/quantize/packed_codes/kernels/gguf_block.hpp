// The fields of one block of a GGUF tensor.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::gguf {

struct Block {
  const uint8_t* bytes;

  /// Entry `index` of a run of fields that starts at a byte, the first in the lowest bits.
  int field(int start, int bits, int index) const { return bit_field(bytes + start, index, bits); }

  /// The same for fields that are dealt out to `width` bytes in turn: first to all their lowest
  /// bits, then to the next ones, and when those bytes are full, to the following.
  int dealt(int start, int bits, int width, int index) const {
    const int held = 8 / bits * width;
    return field(start + index / held * width + index % width, bits, index % held / width);
  }

  uint16_t word(int start) const {
    return static_cast<uint16_t>(bytes[start] | bytes[start + 1] << 8);
  }
  float half(int start) const { return Float16::from_bits(word(start)); }
  int signed_byte(int at) const { return static_cast<int8_t>(bytes[at]); }
};

/// A scale times a whole number.
inline float times(float scale, int steps) { return scale * static_cast<float>(steps); }

}  // namespace onnxconv::gguf
