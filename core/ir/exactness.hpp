// Which values must keep the file's operations in the file's order.
//
// A discontinuous op turns a last bit into another answer. Its float operands are exact, and so are
// those of each elementwise or moving op that gives an exact value. The mark ends at the first op
// of another kind, so the layers before the last stay free.
#pragma once

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// Marks all that the discontinuous ops of a graph and its bodies depend on in that way.
void find_exact_values(const Graph& graph);

/// The same for one node, which may be of any kind.
void mark_exact_operands(const Node& node);

/// Marks a value, if it is a computed float, and what it is made of.
void mark_exact(Value& value);

}  // namespace onnxconv::core
