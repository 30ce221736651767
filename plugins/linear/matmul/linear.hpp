// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/products.hpp"

inline constexpr const char* linear_op = "onnxconv::Linear";

/// The private op Linear, and the rewrites that make and extend it.
onnxconv::sdk::Entries linear_entries();
/// The rewrite by which a Gather shares the weights of a Linear.
onnxconv::sdk::Entries tied_table_entries();
