// Finds rotary embeddings where exporters wrote them out step by step.
#pragma once

#include "onnxconv/plugin.hpp"

/// Marks a RotaryEmbedding whose tables have a column for each element, and not for each pair.
inline constexpr const char* wide_attribute = "onnxconv_wide_tables";

onnxconv::sdk::Entries rotary_rewrites();
