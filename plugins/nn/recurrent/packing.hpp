// The private op that packs a recurrent layer's weights, ahead of time where they are known.
#pragma once

#include "onnxconv/plugin.hpp"

/// Takes the weights, and has the attribute `gates`.
inline constexpr const char* pack_op = "onnxconv::PackGates";
/// Marks a layer whose weights came through that op.
inline constexpr const char* packed_attribute = "onnxconv_packed";

onnxconv::sdk::Entries packing_op();
