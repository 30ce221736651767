// An inferred graph, as its user should see it.
#pragma once

#include <string>

#include "core/ir/graph.hpp"

namespace onnxconv::apps {

/// A dim that rests on more than the inputs' named dims means nothing to the user, and is `?`.
std::string print_public_type(const core::DimTable& dims, core::Type type);

/// In Graphviz's DOT language: a box for each node, and an edge with its type for each operand.
std::string draw_graph(const core::Model& model);

}  // namespace onnxconv::apps
