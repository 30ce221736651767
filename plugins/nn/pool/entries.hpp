// What the source files of the plugin give each other.
#pragma once

#include "onnxconv/plugin.hpp"

/// The attribute p of LpPool and GlobalLpPool.
float norm_order(const onnxconv::sdk::Node& node);

onnxconv::sdk::Entries global_pool_entries();
onnxconv::sdk::Entries unpool_entries();
