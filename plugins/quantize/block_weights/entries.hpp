// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

inline constexpr const char* matmul_op = "com.microsoft::MatMulNBits";

/// The attribute `bits`, checked.
int64_t code_bits(const onnxconv::sdk::Node& node);
/// Refuses scales of another type than the three floats that the kernels widen.
void require_float_scales(onnxconv::sdk::Value scales);

/// Where a constant has its entry for a row, and for a place in that row.
struct Steps {
  int64_t row = 0;
  int64_t place = 0;
};

/// Bytes of this shape, whose last axis holds `count` codes of `source` as ONNX packs them. Signed
/// codes are raised to lose the sign.
onnxconv::sdk::Value rows_of_codes(onnxconv::sdk::Value source, Steps steps, int64_t count,
                                   int64_t bits, const onnxconv::sdk::Int64s& shape);

onnxconv::sdk::Entries gather_blocks_entries();
onnxconv::sdk::Entries dequantized_weights_entries();
