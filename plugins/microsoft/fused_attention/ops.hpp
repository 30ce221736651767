// What the files of this plugin give each other.
#pragma once

#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/plugin.hpp"

/// Attention, QAttention and MultiHeadAttention.
onnxconv::sdk::Entries multi_head_entries();
onnxconv::sdk::Entries group_query_entries();
/// The private ops on a cache that has room to spare.
onnxconv::sdk::Entries cache_entries();

/// Its inputs are the cache, what is added, where that starts, and the length that must fit.
inline constexpr const char* update_cache_op = "onnxconv::UpdateCache";
/// Its inputs are the query, the two caches, where the queries start, a bias and the sinks.
inline constexpr const char* cached_attention_op = "onnxconv::CachedAttention";
/// Its inputs are a cache, how many positions each item holds, how many it keeps, and the room.
inline constexpr const char* slide_cache_op = "onnxconv::SlideCache";
