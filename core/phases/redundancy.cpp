#include <algorithm>
#include <unordered_map>

#include "core/emit/literals.hpp"
#include "core/phases/simplify.hpp"

namespace onnxconv::core {
namespace {

// Bytes that are equal exactly when two nodes compute the same.
class Key {
 public:
  explicit Key(const Node& node) {
    add(std::span(node.op));
    add(node.opset);
    for (const Value* output : node.outputs) {
      add(output != nullptr);
    }
    add(node.inputs.size());
    for (const Value* input : node.inputs) {
      add_value(input);
    }
    for (const Attribute& attribute : node.attributes) {
      add(std::span(attribute.name));
      add(std::span(attribute.ints));
      add(std::span(attribute.floats));
      add(attribute.strings.size());
      for (const std::string& text : attribute.strings) {
        add(std::span(text));
      }
      add_value(attribute.constant);
    }
  }

  std::string bytes;

 private:
  void add(std::integral auto number) {
    const auto wide = static_cast<uint64_t>(number);
    bytes.append(reinterpret_cast<const char*>(&wide), sizeof(wide));
  }

  template <class T>
  void add(std::span<T> items) {
    add(items.size());
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
  }

  // Learned constants never count as equal, or the source would depend on their values.
  void add_value(const Value* value) {
    const bool by_contents = value != nullptr && (value->symbolic || is_literal(*value));
    add(by_contents);
    if (!by_contents || !value->type.shape) {
      add(value == nullptr ? SIZE_MAX : value->id);
      return;
    }
    add(value->type.element);
    add(std::span(*value->type.shape));
    if (value->symbolic) add(std::span(*value->symbolic));
    if (value->constant) add(value->bytes());
  }
};

bool may_merge(const Node& node) {
  const auto is_opaque = [](const Attribute& a) { return a.kind == OC_GRAPH || a.kind == OC_TYPE; };
  return (node.implementation->functions.traits & OC_RANDOM) == 0 &&
         std::ranges::none_of(node.attributes, is_opaque);
}

void merge_twins(Model& model, Graph& graph) {
  std::unordered_map<std::string, Node*> seen;
  for (Node* node : graph.nodes) {
    for (Graph* body : node->bodies()) {
      merge_twins(model, *body);
    }
    if (!may_merge(*node)) continue;
    const Node* twin = seen.try_emplace(Key(*node).bytes, node).first->second;
    for (size_t i = 0; i < node->outputs.size() && twin != node; ++i) {
      Value* output = node->outputs[i];
      if (output != nullptr && output->replacement == nullptr &&
          twin->outputs[i]->replacement == nullptr) {
        model.replace(*output, *twin->outputs[i]);
      }
    }
  }
}

void remove_dead_nodes(Model& model, Graph& graph) {
  for (Node* node : std::vector(graph.nodes.rbegin(), graph.nodes.rend())) {
    if (is_dead(*node)) {
      model.remove(*node);
      continue;
    }
    for (Graph* body : node->bodies()) {
      remove_dead_nodes(model, *body);
    }
  }
}

}  // namespace

void remove_redundancy(Model& model) {
  merge_twins(model, model.main);
  remove_dead_nodes(model, model.main);
}

}  // namespace onnxconv::core
