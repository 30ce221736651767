// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

/// Gemm's attributes. A MatMul has their defaults.
struct GemmAttributes {
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;

  static GemmAttributes of(const onnxconv::sdk::Node& node) {
    // Before opset 7 it allows C to broadcast, which is always harmless.
    node.ignore("broadcast");
    return {.alpha = node.get<float>("alpha", 1),
            .beta = node.get<float>("beta", 1),
            .transpose_a = node.get<bool>("transA", false),
            .transpose_b = node.get<bool>("transB", false)};
  }
};

inline constexpr const char* linear_op = "onnxconv::Linear";

/// The operand of a Transpose that makes `value` by swapping the last two axes. Absent otherwise.
onnxconv::sdk::Value untransposed(onnxconv::sdk::Value value);

/// The private op Linear, and the rewrites that make and extend it.
onnxconv::sdk::Entries linear_entries();
/// The rewrite by which a Gather shares the weights of a Linear.
onnxconv::sdk::Entries tied_table_entries();
