// The private convolutions, for the rewrites that build on them.
#pragma once

#include "onnxconv/plugin.hpp"

inline constexpr const char* dense_op = "onnxconv::ConvChannelsLast";
inline constexpr const char* depthwise_op = "onnxconv::DepthwiseConv";

/// Whether it is a dense layer that is one matrix product of the pixels as they lie.
bool is_pointwise(const onnxconv::sdk::Node& layer);
