// The IR as text, for messages, `inspect` and --dump-ir.
#pragma once

#include <string>
#include <string_view>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// Text from a model, in quotes, on one line and of bounded length.
std::string quote(std::string_view text);
/// As in ONNX text: `float[batch, 3]`, `seq(int64)`.
std::string print_type(const DimTable& dims, const Type& type);
/// `node "name" (Op, opset 17)`.
std::string describe(const Node& node);
/// One line for each node.
std::string print_graph(const Model& model);

}  // namespace onnxconv::core
