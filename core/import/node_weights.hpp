// Trained weights that an exporter, such as Paddle's, has put into nodes without inputs. Only
// names and shapes decide, since the source must not depend on the values.
#pragma once

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// Whether a graph has matrices of floats in such nodes, and none among its initializers.
bool keeps_weights_in_nodes(const onnx::GraphProto& graph);

/// Whether `constant`, an attribute of `node`, is learned. `is_usual` is what the above gave.
bool is_weight_in_a_node(const onnx::NodeProto& node, const Value& constant, bool is_usual);

}  // namespace onnxconv::core
