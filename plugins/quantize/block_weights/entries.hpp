// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

inline constexpr const char* matmul_op = "com.microsoft::MatMulNBits";

/// The attribute `bits`, checked.
int64_t code_bits(const onnxconv::sdk::Node& node);
/// Refuses scales of another type than the three floats that the kernels widen.
void require_float_scales(onnxconv::sdk::Value scales);

onnxconv::sdk::Entries gather_blocks_entries();
onnxconv::sdk::Entries dequantized_weights_entries();
