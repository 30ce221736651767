// The private op that stands for one call to the attention kernel.
#pragma once

#include <limits>
#include <optional>
#include <string>

#include "onnxconv/plugin.hpp"

inline constexpr const char* fused_attention = "onnxconv::Attention";

namespace fused_input {
/// Its inputs. Without a key and a value, the first input holds all three. With a past, the key and
/// the value are those that join it, and the joined ones are two more outputs.
enum Input : uint8_t { query, key, value, bias, keep, mask, past_key, past_value };
}  // namespace fused_input

/// The members of the kernel's AttentionOptions that are known ahead of time.
struct AttentionSettings {
  /// 0 where no operand has its heads merged.
  int64_t heads = 0;
  int64_t key_heads = 0;
  bool sequence_first = false;
  bool merge_heads = false;
  std::optional<double> scale = {};
  float softcap = 0;
  float fill = -std::numeric_limits<float>::infinity();
  bool pad_masks = false;
  bool causal = false;
  int64_t left_window = -1;
  int64_t right_window = -1;
  std::string zero_rows = "none";

  /// Whether what a query sees depends on its position.
  bool uses_positions() const { return causal || left_window >= 0 || right_window >= 0; }
};

/// The other members.
struct ScoreCode {
  onnxconv::sdk::Code bias, keep, mask, past, key_lengths;
};

onnxconv::sdk::Code options_code(const onnxconv::sdk::Node& node, const AttentionSettings& settings,
                                 const ScoreCode& terms);

/// AttentionSettings::uses_positions of a node of the private op.
bool uses_positions(const onnxconv::sdk::Node& fused);

/// The attributes of the private op.
onnxconv::sdk::Attributes to_attributes(const AttentionSettings& settings);

/// [batch, heads, queries], after broadcasting with the terms that are present.
onnxconv::sdk::Dims scores_shape(onnxconv::sdk::Dims dims, const onnxconv::sdk::Values& terms);

onnxconv::sdk::Entries fused_attention_op();
