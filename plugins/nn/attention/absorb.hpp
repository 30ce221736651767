// Replaces attention by the private op, together with the steps around it that split, repeat, scale
// and merge its heads.
#pragma once

#include <cstdint>

#include "fused.hpp"
#include "onnxconv/plugin.hpp"

/// Attention as it was found in the graph. The operands and the result are [batch, heads, length,
/// size], or all of them [batch * heads, length, size].
struct FoundAttention {
  onnxconv::sdk::Value query = {};
  onnxconv::sdk::Value key = {};
  onnxconv::sdk::Value value = {};
  onnxconv::sdk::Value result = {};
  onnxconv::sdk::Value bias = {};
  onnxconv::sdk::Value keep = {};
  onnxconv::sdk::Value mask = {};
  /// Whether the key's last two axes are swapped.
  bool transposed_key = false;
  /// The heads in operands of rank 3.
  int64_t heads = 1;
  /// All but the layout. It must have a scale.
  AttentionSettings settings = {};
};

/// Does nothing if the kernel cannot take these operands.
void fuse_attention(onnxconv::sdk::Rewriter& node, const FoundAttention& found);
