// Which nodes of the file a node stands for, so that an error at run time can name them.
#pragma once

#include <span>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// The node itself if it is from the file, and otherwise the one that it is named after.
const Node* origin_of(const Node* node);

/// That node and those that were fused with it, in the file's order.
std::vector<const Node*> origins(const Node& node);

/// Hands what the `removed` nodes stood for to those of `added` that compute `replacement`.
void inherit_origins(const Value& replacement, std::span<Node* const> added,
                     std::span<Node* const> removed);

}  // namespace onnxconv::core
