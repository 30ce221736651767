// A language model often uses its table of embeddings again as the weights of its last layer.
#pragma once

#include <set>
#include <vector>

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// The first layer that depends on the node which gathers from a table, and that `holds_table`.
template <class Test>
Node tied_layer(const Node& gather, const Test& holds_table) {
  // A smaller table is not worth a search of the graph.
  constexpr int64_t smallest = 1 << 15;
  const Value table = gather.input(0);
  if (!table.is_constant() || table.rank() != 2 || table.size().constant() < smallest) return {};
  std::set<oc_node*> seen;
  for (std::vector<Node> pending{gather}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    if (holds_table(node)) return node;
    for (const Value output : node.outputs()) {
      for (const Node& user : output.users()) {
        if (user && seen.insert(user.handle()).second) pending.push_back(user);
      }
    }
  }
  return {};
}

}  // namespace onnxconv::sdk
