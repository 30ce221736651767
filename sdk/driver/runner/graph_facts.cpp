#include "sdk/driver/runner/graph_facts.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/host/registry.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::driver {
namespace {

using core::Node;
using core::Value;

// The size of the axis that a node indexes with its second input, or 0.
int64_t indexed_size(const Node& node) {
  if (!node.op.ends_with("Gather") && !node.op.ends_with("GatherElements") &&
      !node.op.ends_with("GatherBlockQuantized")) {
    return 0;
  }
  const auto given = std::ranges::find_if(node.attributes, [](const core::Attribute& attribute) {
    return attribute.name == "axis" || attribute.name == "gather_axis";
  });
  const int64_t axis = given == node.attributes.end() || given->ints.empty() ? 0 : given->ints[0];
  const auto& shape = node.inputs[0]->type.shape;
  if (!shape || axis >= std::ssize(*shape) || axis < -std::ssize(*shape)) return 0;
  return (*shape)[static_cast<size_t>(axis < 0 ? axis + std::ssize(*shape) : axis)].constant;
}

int64_t table_size(const Value& input) {
  static const std::set<std::string> passing{"Cast",  "Expand",  "Flatten",   "Reshape",
                                             "Slice", "Squeeze", "Transpose", "Unsqueeze"};
  int64_t smallest = 0;
  for (std::vector<const Value*> pending{&input}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value == nullptr) continue;
    for (const auto [node, position] : value->uses) {
      if (position == 0 && passing.contains(node->op)) pending.push_back(node->outputs[0]);
      const int64_t size = position == 1 ? indexed_size(*node) : 0;
      if (size > 0 && (smallest == 0 || size < smallest)) smallest = size;
    }
  }
  return smallest;
}

class Randomness {
 public:
  explicit Randomness(const core::Model& model) : dims_(model.dims) { visit(model.main); }

  const Node* source_of(const Value* value) const {
    if (value == nullptr) return nullptr;
    if (!value->symbolic) return recorded(value);
    for (const core::Dim dim : *value->symbolic) {
      if (!dim.known()) continue;
      for (const int symbol : dims_.symbols(dim)) {
        if (const Node* source = recorded(dims_.atom(symbol).source)) return source;
      }
    }
    return nullptr;
  }

 private:
  const Node* recorded(const Value* value) const {
    const auto found = sources_.find(value);
    return found == sources_.end() ? nullptr : found->second;
  }

  // Gives a random node that an output of the graph depends on.
  const Node* visit(const core::Graph& graph) {
    for (const Node* node : graph.nodes) {
      const Node* source = first_source(node->inputs);
      for (const core::Graph* body : node->bodies()) {
        if (const Node* inner = visit(*body)) source = inner;
      }
      const bool is_random = node->implementation != nullptr && (node->traits & OC_RANDOM) != 0;
      if (source == nullptr && is_random) source = node;
      for (const Value* output : node->outputs) {
        if (source != nullptr && output != nullptr) sources_[output] = source;
      }
    }
    return first_source(graph.outputs());
  }

  const Node* first_source(const std::vector<Value*>& values) const {
    for (const Value* value : values) {
      if (const Node* source = source_of(value)) return source;
    }
    return nullptr;
  }

  const core::DimTable& dims_;
  std::unordered_map<const Value*, const Node*> sources_;
};

}  // namespace

std::vector<InputFacts> input_facts(const core::Model& model) {
  std::vector<InputFacts> all;
  for (const Value* input : model.main.inputs) {
    InputFacts& facts = all.emplace_back(InputFacts{.table_size = table_size(*input)});
    for (const core::Dim dim : input->type.shape.value_or(std::vector<core::Dim>())) {
      const auto atom = dim.known() && !dim.is_constant() ? model.dims.as_atom(dim) : std::nullopt;
      facts.dim_names.push_back(atom ? model.dims.atom(*atom).name : "");
    }
  }
  return all;
}

std::vector<std::string> random_sources(const core::Model& model) {
  const Randomness randomness(model);
  std::vector<std::string> sources;
  for (const Value* output : model.main.outputs()) {
    const Node* source = randomness.source_of(output);
    sources.push_back(source != nullptr ? core::describe(*source) : "");
  }
  return sources;
}

}  // namespace onnxconv::driver
