// Finds LayerNormalization and RMSNormalization where exporters wrote them out step by step.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries normalization_rewrites();

/// Whether a value is the scalar 1, which stands for no scale at all.
bool is_plain_one(onnxconv::sdk::Value value);
onnxconv::sdk::Entries keras_rewrites();
