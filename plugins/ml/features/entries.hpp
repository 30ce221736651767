// The ops of ai.onnx.ml that prepare features for a predictor, or present its results.
#pragma once

#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/weights.hpp"

namespace features {

using namespace onnxconv::sdk;

Entries column_ops();
Entries encoder_ops();
Entries map_ops();

/// The one attribute among `names` that holds anything, as a constant. Refuses a node with none.
Value required_list(const Node& node, std::initializer_list<std::string_view> names);

}  // namespace features
