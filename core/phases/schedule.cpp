#include "core/phases/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/ir/order.hpp"

namespace onnxconv::core {
namespace {

// The values that the code for `value` reads: itself, or the sources of its symbols.
void add_needs(const Model& model, const Value* value, std::vector<const Value*>& needs) {
  if (value == nullptr) return;
  needs.push_back(value);
  for (const Dim dim : value->symbolic.value_or(value->type.shape.value_or(std::vector<Dim>()))) {
    for (const int symbol : model.dims.symbols(dim)) {
      needs.push_back(model.dims.atom(symbol).source);
    }
  }
}

void add_needs(const Model& model, const Node& node, std::vector<const Value*>& needs) {
  for (const Value* input : node.inputs) {
    add_needs(model, input, needs);
  }
  for (const Graph* body : node.bodies()) {
    for (const Node* inner : body->nodes) {
      add_needs(model, *inner, needs);
    }
    for (const Value* output : body->outputs()) {
      add_needs(model, output, needs);
    }
  }
}

void sort_nodes(const Model& model, Graph& graph) {
  const std::vector nodes(graph.nodes.begin(), graph.nodes.end());
  std::unordered_map<const Node*, size_t> numbers;
  for (const Node* node : nodes) {
    numbers.emplace(node, numbers.size());
  }
  std::vector<std::vector<size_t>> needs(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::vector<const Value*> values;
    add_needs(model, *nodes[i], values);
    for (const Value* value : values) {
      const auto found = numbers.find(value->producer);
      if (found != numbers.end() && found->second != i) needs[i].push_back(found->second);
    }
  }
  std::vector<size_t> all(nodes.size());
  std::iota(all.begin(), all.end(), 0);
  const Order order = topological_order(needs, all);
  expect(!order.cycle, "a rewrite made a cycle");
  for (const size_t index : order.items) {
    graph.nodes.splice(graph.nodes.end(), graph.nodes, nodes[index]->position);
  }
}

size_t size_in_bits(const Value& value) {
  return value.type.count() * static_cast<size_t>(element_type(value.type.element).bits);
}

bool belongs_at_load_time(const Node& node) {
  const uint64_t traits = node.traits;
  const bool asked = (traits & OC_AT_LOAD_TIME) != 0;
  // A step in a body may fail for good reason, and never run.
  if ((traits & OC_RANDOM) != 0 || !node.bodies().empty() ||
      (node.graph->owner != nullptr && !asked)) {
    return false;
  }
  size_t read = 0;
  for (const Value* input : node.inputs) {
    if (input == nullptr) continue;
    if (!input->constant && (input->producer == nullptr || !input->producer->at_load_time)) {
      return false;
    }
    read += size_in_bits(*input);
  }
  size_t written = 0;
  for (const Value* output : node.outputs) {
    if (output == nullptr) continue;
    if (!output->type.is_tensor() || !output->type.fixed_size() || !output->symbols.empty()) {
      return false;
    }
    written += size_in_bits(*output);
  }
  // Keeping a result must not enlarge the weights, but small tables such as masks do not count.
  constexpr size_t small_table = size_t{8} * 256 * 1024;
  return asked || written <= std::max(read, small_table);
}

void schedule(const Model& model, Graph& graph) {
  sort_nodes(model, graph);
  for (Node* node : graph.nodes) {
    node->at_load_time = belongs_at_load_time(*node);
    for (Graph* body : node->bodies()) {
      schedule(model, *body);
    }
  }
}

}  // namespace

void schedule(Model& model) { schedule(model, model.main); }

}  // namespace onnxconv::core
