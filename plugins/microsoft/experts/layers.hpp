// The layers of all the experts of a node, of which there are two or three.
#pragma once

#include "onnxconv/plugin.hpp"

/// Applies layer number `index` to x [rows, inputs], for the experts [rows, picks]. Gives [rows,
/// picks, outputs] in float32, or an absent value if the node has no such layer.
using ExpertLayer = onnxconv::sdk::Value (*)(onnxconv::sdk::Rewriter& node, size_t index,
                                             onnxconv::sdk::Value x, onnxconv::sdk::Value experts);

/// For MoE and for QMoE.
extern const ExpertLayer float_layer;
extern const ExpertLayer quantized_layer;
