// Finds attention where exporters wrote it out step by step.
#pragma once

#include "onnxconv/plugin.hpp"

/// Tried on a MatMul, as the product of the weights with the values.
void recognize_attention(onnxconv::sdk::Rewriter& node);
