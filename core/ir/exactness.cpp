#include "core/ir/exactness.hpp"

namespace onnxconv::core {
namespace {

// Any input of a node with bodies, and any output of a body, may be handed on unchanged.
void add_sources(const Node& node, std::vector<Value*>& pending) {
  pending.insert(pending.end(), node.inputs.begin(), node.inputs.end());
  for (const Graph* body : node.bodies()) {
    const std::vector<Value*> outputs = body->outputs();
    pending.insert(pending.end(), outputs.begin(), outputs.end());
  }
}

}  // namespace

void mark_exact(Value& value) {
  std::vector<Value*> pending{&value};
  while (!pending.empty()) {
    Value* next = pending.back();
    pending.pop_back();
    if (next == nullptr || next->exact || next->has_contents()) continue;
    if (!element_type(next->type.element).is_float) continue;
    next->exact = true;
    const Node* source = next->producer != nullptr ? next->producer : next->graph->owner;
    if (source == nullptr) continue;
    if ((source->traits & (OC_ELEMENTWISE | OC_MOVES_DATA)) != 0 || !source->bodies().empty()) {
      add_sources(*source, pending);
    }
  }
}

void mark_exact_operands(const Node& node) {
  if ((node.traits & OC_DISCONTINUOUS) == 0) return;
  for (Value* input : node.inputs) {
    if (input != nullptr) mark_exact(*input);
  }
}

void find_exact_values(const Graph& graph) {
  for (const Node* node : graph.nodes) {
    mark_exact_operands(*node);
    for (const Graph* body : node->bodies()) {
      find_exact_values(*body);
    }
  }
}

}  // namespace onnxconv::core
