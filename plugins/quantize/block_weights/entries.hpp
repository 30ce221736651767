// What the plugin's source files share.
#pragma once

#include "onnxconv/internal/packing.hpp"
#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/plugin.hpp"

inline constexpr const char* matmul_op = "com.microsoft::MatMulNBits";

inline constexpr const char* gather_op = "com.microsoft::GatherBlockQuantized";
inline constexpr const char* layer_op = "onnxconv::BlockLinear";

/// For a MatMulNBits that a rewrite made: the name of the table in which its codes are looked up.
inline constexpr const char* table_attribute = "onnxconv_table";

/// What a layer on weights in blocks knows, with or without groups.
struct BlockLayer {
  onnxconv::BlockPacking packing;
  bool int8;
  onnxconv::sdk::PackedInput codes;
  onnxconv::sdk::PackedInput scales;
  onnxconv::sdk::PackedInput zeros;
};

/// The attributes K, N, bits and block_size, checked.
onnxconv::BlockPacking block_packing_of(const onnxconv::sdk::Node& node);
onnxconv::sdk::Attributes to_attributes(const onnxconv::BlockPacking& packing);
/// What a MatMulNBits with g_idx is, in other ops.
onnxconv::sdk::Value with_listed_blocks(onnxconv::sdk::Rewriter& node);

/// The attribute `bits`, checked.
int64_t code_bits(const onnxconv::sdk::Node& node);
/// Refuses scales of another type than the three floats that the kernels widen.
void require_float_scales(onnxconv::sdk::Value scales);

/// Where a constant has its entry for a row, and for a place in that row.
struct Steps {
  int64_t row = 0;
  int64_t place = 0;
  /// For a stack of matrices: the rows of each, and the step from one to the next.
  int64_t rows = INT64_MAX;
  int64_t matrix = 0;

  int64_t start(int64_t index) const { return index / rows * matrix + index % rows * row; }
};

/// Bytes of this shape, whose last axis holds `count` codes of `source` as ONNX packs them. Signed
/// codes are raised to lose the sign.
onnxconv::sdk::Value rows_of_codes(onnxconv::sdk::Value source, Steps steps, int64_t count,
                                   int64_t bits, const onnxconv::sdk::Int64s& shape);

onnxconv::sdk::Entries bitsandbytes_entries();
onnxconv::sdk::Entries grouped_entries();
onnxconv::sdk::Entries gather_blocks_entries();
onnxconv::sdk::Entries dequantized_weights_entries();
onnxconv::sdk::Entries tied_table_entries();
