// What the files of this plugin give each other.
#pragma once

#include "onnxconv/plugin.hpp"

/// Attention, QAttention and MultiHeadAttention.
onnxconv::sdk::Entries multi_head_entries();
/// The private ops on a cache that has room to spare.
onnxconv::sdk::Entries cache_entries();

/// Its inputs are the cache, what is added, where that starts, and the length that must fit.
inline constexpr const char* update_cache_op = "onnxconv::UpdateCache";
/// Its inputs are the query, the two caches, where the queries start, and a bias.
inline constexpr const char* cached_attention_op = "onnxconv::CachedAttention";

/// An attribute that counts heads.
inline int64_t head_count(const onnxconv::sdk::Node& node, const char* name) {
  const auto count = node.get<int64_t>(name);
  onnxconv::sdk::require(count > 0 && count < INT32_MAX, name, " is ", count,
                         ", but must be positive");
  return count;
}
