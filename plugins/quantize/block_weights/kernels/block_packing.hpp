// The layout of weights that are quantized in blocks along their inputs. As with floats, a panel
// holds 16 outputs side by side. Each has a 32-bit word at a time, with the codes of successive
// inputs.
#pragma once

#include <cstdint>
#include <cstring>

#include "onnxconv/runtime/shape.hpp"

namespace onnxconv {

/// The lowest bit of a word's code number `index`. Successive codes lie in successive bytes, so
/// that one mask gives four of them for a dot product of bytes.
constexpr int code_position(int index, int bits) { return index % 4 * 8 + index / 4 * bits; }

/// Code number `index` of a run in which the first code has the lowest bits, as in ONNX.
inline int code_at(const uint8_t* codes, int64_t index, int64_t bits) {
  return (codes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1);
}

/// The sizes of a matrix of codes, and the steps that pack it. They write into zeroed memory.
struct BlockPacking {
  static constexpr int64_t width = 16;

  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t bits = 4;
  int64_t block_size = 32;

  int64_t blocks() const { return ceil_div(inputs, block_size); }
  int64_t code_bytes() const { return outputs * blocks() * block_size * bits / 8; }
  /// Of zero points that are codes. Each output's start at a whole byte.
  int64_t zero_bytes() const { return outputs * ceil_div(blocks() * bits, 8); }

  Shape codes_shape() const {
    return {ceil_div(outputs, width), blocks(), block_size * bits / 32, width * 4};
  }
  /// Of scales and zero points.
  Shape numbers_shape() const { return {ceil_div(outputs, width), blocks(), width}; }

  void pack_codes(const uint8_t* from, uint8_t* to) const {
    const int64_t words = blocks() * block_size * bits / 32;
    const int narrow_bits = static_cast<int>(bits);
    for_each_place(words, [&](int64_t output, int64_t word, int64_t place) {
      const uint8_t* source = from + (output * words + word) * 4;
      uint32_t packed = 0;
      for (int i = 0; i * bits < 32; ++i) {
        packed |= static_cast<uint32_t>(code_at(source, i, bits)) << code_position(i, narrow_bits);
      }
      std::memcpy(to + place * 4, &packed, 4);
    });
  }

  template <class T>
  void pack_numbers(const T* from, T* to) const {
    for_each_place(blocks(), [&](int64_t output, int64_t block, int64_t place) {
      to[place] = from[output * blocks() + block];
    });
  }

  /// Gives each zero point a byte of its own.
  void pack_numbers(const uint8_t* from, uint8_t* to) const {
    const int64_t stride = ceil_div(blocks() * bits, 8);
    for_each_place(blocks(), [&](int64_t output, int64_t block, int64_t place) {
      to[place] = static_cast<uint8_t>(code_at(from + output * stride, block, bits));
    });
  }

 private:
  template <class Body>
  void for_each_place(int64_t count, const Body& body) const {
    for (int64_t output = 0; output < outputs; ++output) {
      for (int64_t i = 0; i < count; ++i) {
        body(output, i, (output / width * count + i) * width + output % width);
      }
    }
  }
};

}  // namespace onnxconv
