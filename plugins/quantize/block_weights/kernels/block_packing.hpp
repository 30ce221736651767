// Weights that are quantized in blocks along their inputs.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/packing.hpp"

namespace onnxconv {

/// The sizes of a matrix of codes.
struct BlockPacking {
  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t bits = 4;
  int64_t block_size = 32;

  int64_t blocks() const { return ceil_div(inputs, block_size); }
  int64_t code_bytes() const { return outputs * blocks() * block_size * bits / 8; }
  /// Of zero points that are codes. Each output's start at a whole byte.
  int64_t zero_bytes() const { return outputs * ceil_div(blocks() * bits, 8); }

  Shape codes_shape() const {
    return {ceil_div(outputs, panel_width), blocks(), block_size * bits / 32, panel_width * 4};
  }
  /// Of scales and zero points.
  Shape numbers_shape() const { return {ceil_div(outputs, panel_width), blocks(), panel_width}; }

  /// For codes, and for zero points that are codes. Other numbers are packed as a matrix.
  Packing as(Packing::Layout layout) const {
    return {.layout = layout, .blocks = blocks(), .bits = bits};
  }
};

}  // namespace onnxconv
