#include "core/ir/graph.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/ir/dim_printer.hpp"
#include "core/ir/exactness.hpp"
#include "onnxconv/runtime/shape.hpp"

namespace onnxconv::core {
namespace {

void drop_use(const Node& node, size_t input) {
  std::vector<Value::Use>& uses = node.inputs[input]->uses;
  const Value::Use last = uses.back();
  const size_t slot = node.use_slots[input];
  uses[slot] = last;
  last.node->use_slots[last.input] = slot;
  uses.pop_back();
}

}  // namespace

std::optional<int64_t> Type::fixed_size() const {
  if (!shape) return std::nullopt;
  int64_t size = 1;
  for (const Dim dim : *shape) {
    if (!dim.is_constant() || __builtin_mul_overflow(size, dim.constant, &size))
      return std::nullopt;
  }
  return size;
}

bool certainly_differ(const Type& a, const Type& b) {
  const auto may_agree = [](Dim x, Dim y) {
    return !x.is_constant() || !y.is_constant() || x == y;
  };
  return a.element != b.element ||
         (a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, may_agree));
}

Type fixed_type(int32_t element, std::span<const int64_t> dims) {
  Type type{element, std::vector<Dim>()};
  double bound = 1;
  for (const int64_t dim : dims) {
    if (dim < 0) refuse("the shape {} has a negative dim", dims);
    bound *= static_cast<double>(std::max<int64_t>(dim, 1));
    type.shape->push_back(Dim::of(dim));
  }
  if (bound > 0x1p48) refuse("the shape {} is too large for any tensor", dims);
  return type;
}

void check_supported(const DimTable& dims, const Type& type, std::string_view what) {
  if (type.element == 0) refuse("{} has no type, or one that nests containers", what);
  if (element_type(type.element).spelled.empty()) {
    refuse("{} has the type {}, which is not supported", what, element_type(type.element).name);
  }
  if (!type.shape) return;
  if (type.shape->size() > max_rank) {
    refuse("{} has rank {}, but the limit is {}", what, type.shape->size(), max_rank);
  }
  if (std::ranges::any_of(*type.shape, [](Dim dim) { return dim.constant < 0; })) {
    refuse("{} would have the shape {}", what, print_dims(dims, *type.shape));
  }
}

std::span<const std::byte> Value::bytes() const {
  return {static_cast<const std::byte*>(constant.get()),
          type.count() * element_type(type.element).bytes()};
}

Value* current(Value* value) {
  Value* last = value;
  while (last != nullptr && last->replacement != nullptr) {
    last = last->replacement;
  }
  while (value != last) {
    value = std::exchange(value->replacement, last);
  }
  return last;
}

Attribute* Node::find_attribute(std::string_view attribute_name) {
  const auto found = std::ranges::find(attributes, attribute_name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::vector<Graph*> Node::bodies() const {
  std::vector<Graph*> result;
  for (const Attribute& attribute : attributes) {
    if (attribute.body != nullptr) result.push_back(attribute.body);
  }
  return result;
}

void Graph::add_output(Value* value) {
  outputs_.push_back(value);
  ++current(value)->output_uses;
}

void Graph::set_output(size_t position, Value* value) {
  --output(position)->output_uses;
  ++(outputs_[position] = value)->output_uses;
}

std::vector<Value*> Graph::outputs() const {
  std::vector<Value*> result(outputs_.size());
  std::ranges::transform(outputs_, result.begin(), current);
  return result;
}

bool Graph::lies_within(const Graph* outer) const {
  const Graph* graph = this;
  while (graph != nullptr && graph != outer) {
    graph = graph->owner != nullptr ? graph->owner->graph : nullptr;
  }
  return graph != nullptr;
}

Value* Model::new_value(std::string name, Graph* graph) {
  Value& value = values_.emplace_back();
  value.id = values_.size() - 1;
  value.name = std::move(name);
  value.graph = graph;
  return &value;
}

std::pair<Value*, std::byte*> Model::new_constant(const Type& type) {
  expect(type.fixed_size().has_value(), "a constant needs a fixed shape");
  Value* value = new_value("");
  value->type = type;
  const std::shared_ptr<void> data = storage_.allocate(value->bytes().size());
  value->constant = data;
  return {value, static_cast<std::byte*>(data.get())};
}

Value* Model::new_strings(const Type& type, std::vector<std::string> strings) {
  struct Storage {
    std::vector<std::string> strings;
    std::vector<oc_text> texts;
  };
  const auto storage = std::make_shared<Storage>(std::move(strings));
  storage->texts.reserve(storage->strings.size() + 1);
  for (const std::string& text : storage->strings) {
    storage->texts.push_back({text.data(), text.size()});
  }
  Value* value = new_value("");
  value->type = type;
  value->constant = std::shared_ptr<const void>(storage, storage->texts.data());
  return value;
}

Graph* Model::new_graph(Node* owner) {
  graphs_.emplace_back().owner = owner;
  return &graphs_.back();
}

Node* Model::insert(Node node, Graph& graph, std::list<Node*>::iterator before) {
  Node& added = nodes_.emplace_back(std::move(node));
  added.id = nodes_.size();
  added.graph = &graph;
  added.position = graph.nodes.insert(before, &added);
  added.use_slots.resize(added.inputs.size());
  for (size_t i = 0; i < added.inputs.size(); ++i) {
    Value* input = added.inputs[i] = current(added.inputs[i]);
    if (input == nullptr) continue;
    added.use_slots[i] = input->uses.size();
    input->uses.push_back({&added, i});
  }
  for (Value* output : added.outputs) {
    if (output == nullptr) continue;
    output->producer = &added;
    output->graph = &graph;
  }
  return &added;
}

void Model::remove(Node& node) {
  for (Graph* body : node.bodies()) {
    discard(*body);
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != nullptr) drop_use(node, i);
  }
  node.graph->nodes.erase(node.position);
  node.graph = nullptr;
}

void Model::discard(Graph& body) {
  for (Value* output : body.outputs()) {
    --output->output_uses;
  }
  while (!body.nodes.empty()) {
    remove(*body.nodes.back());
  }
}

void Model::replace(Value& old_value, Value& new_value) {
  if (&old_value == &new_value) return;
  for (const Value::Use use : std::exchange(old_value.uses, {})) {
    use.node->inputs[use.input] = &new_value;
    use.node->use_slots[use.input] = new_value.uses.size();
    new_value.uses.push_back(use);
  }
  new_value.output_uses += std::exchange(old_value.output_uses, 0);
  if (old_value.exact) mark_exact(new_value);
  if (new_value.name.empty()) new_value.name = old_value.name;
  if (!new_value.has_contents()) {
    for (const int symbol : std::exchange(old_value.symbols, {})) {
      dims.atom(symbol).source = &new_value;
      new_value.symbols.push_back(symbol);
    }
  }
  old_value.replacement = &new_value;
}

void Model::set_input(Node& node, size_t index, Value& value) {
  drop_use(node, index);
  node.inputs[index] = &value;
  node.use_slots[index] = value.uses.size();
  value.uses.push_back({&node, index});
}

void Model::name_unknown_dims(Value& value) {
  if (!value.type.is_tensor() || !value.type.shape) return;
  int axis = 0;
  for (Dim& dim : *value.type.shape) {
    if (!dim.known()) {
      dim = dims.new_symbol("", &value, axis);
      value.symbols.push_back(dims.symbols(dim).front());
    }
    ++axis;
  }
}

bool is_dead(const Node& node) {
  return std::ranges::all_of(node.outputs, [](const Value* output) {
    return output == nullptr ||
           (output->uses.empty() && output->output_uses == 0 && output->symbols.empty());
  });
}

}  // namespace onnxconv::core
