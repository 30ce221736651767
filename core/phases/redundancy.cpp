#include <algorithm>
#include <cstring>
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
  return (node.traits & OC_RANDOM) == 0 && std::ranges::none_of(node.attributes, is_opaque);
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

bool have_equal_elements(const Value& a, const Value& b) {
  return a.type == b.type && std::memcmp(a.constant.get(), b.constant.get(), a.bytes().size()) == 0;
}

// For each weight of the file, what was made from it, in the order of first use.
using Derived = std::unordered_map<const Value*, std::vector<Value*>>;

// Only constants of different graphs are compared. Within one, rewrites share what they make, and
// two slices of a weight that happen to be equal must not change the source.
void merge_derived(Model& model, const Graph& graph, Derived& earlier) {
  Derived own;
  for (const Node* node : graph.nodes) {
    for (Value* input : node->inputs) {
      if (input == nullptr || input->origin == nullptr || !input->constant || is_literal(*input))
        continue;
      const std::vector<Value*>& kin = earlier[input->origin];
      if (std::ranges::find(kin, input) != kin.end()) continue;
      const auto twin = std::ranges::find_if(
          kin, [&](const Value* other) { return have_equal_elements(*other, *input); });
      twin != kin.end() ? model.replace(*input, **twin) : own[input->origin].push_back(input);
    }
  }
  for (const auto& [origin, values] : own) {
    std::ranges::copy(values, std::back_inserter(earlier[origin]));
  }
  for (const Node* node : graph.nodes) {
    for (const Graph* body : node->bodies()) {
      merge_derived(model, *body, earlier);
    }
  }
}

}  // namespace

void merge_derived_constants(Model& model) {
  Derived earlier;
  merge_derived(model, model.main, earlier);
}

void remove_redundancy(Model& model) {
  merge_twins(model, model.main);
  remove_dead_nodes(model, model.main);
}

}  // namespace onnxconv::core
