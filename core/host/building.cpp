// The host functions with which a plugin sets types, folds and rewrites.
#include <algorithm>

#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/import/signatures.hpp"
#include "core/import/standard.hpp"
#include "core/ir/origins.hpp"
#include "core/ir/printer.hpp"
#include "core/phases/infer.hpp"

namespace onnxconv::core {
namespace {

Inferrer& inferrer_of(const Session& session) {
  expect(session.inferrer != nullptr, "a plugin changed the graph while it emitted code");
  return *session.inferrer;
}

Type constant_type(const oc_type* raw) {
  std::vector<int64_t> dims;
  for (const oc_dim dim :
       std::span(raw->dims, static_cast<size_t>(std::max<int64_t>(raw->rank, 0)))) {
    dims.push_back(dim.constant);
  }
  return fixed_type(raw->element, dims);
}

void derive(Value& value, const Value& source) {
  value.name = source.name;
  value.learned = source.learned;
  value.origin = source.origin != nullptr ? source.origin : &source;
}

oc_value* new_constant(Session& session, const oc_type* type, oc_value* like, void** data) {
  const auto [value, bytes] = session.model.new_constant(constant_type(type));
  if (like != nullptr) derive(*value, from_handle(like));
  *data = bytes;
  return to_handle(value);
}

oc_value* new_strings(Session& session, const oc_type* raw, const oc_text* elements) {
  const Type type = constant_type(raw);
  std::vector<std::string> strings;
  for (const oc_text text : std::span(elements, type.count())) {
    strings.emplace_back(to_view(text));
  }
  return to_handle(session.model.new_strings(type, std::move(strings)));
}

oc_value* new_symbolic(Session& session, const oc_type* type, const oc_dim* elements) {
  Value* value = session.model.new_value("");
  value->type = constant_type(type);
  const auto* dims = reinterpret_cast<const Dim*>(elements);
  value->symbolic.emplace(dims, dims + value->type.count());
  return to_handle(value);
}

oc_value* new_alias(Session& session, const oc_type* type, oc_value* like) {
  const Value& original = from_handle(like);
  Value* value = session.model.new_value("");
  derive(*value, original);
  value->type = constant_type(type);
  value->constant = original.constant;
  value->symbolic = original.symbolic;
  expect(value->bytes().size() == original.bytes().size(), "an alias must keep the size");
  return to_handle(value);
}

// A symbol of a body means nothing outside it.
void forget_inner_symbols(const Session& session, Type& type) {
  if (!type.shape) return;
  const DimTable& dims = session.model.dims;
  for (Dim& dim : *type.shape) {
    const bool in_scope = std::ranges::all_of(dims.symbols(dim), [&](int symbol) {
      return session.node.graph->lies_within(dims.atom(symbol).source->graph);
    });
    if (!in_scope) dim = Dim();
  }
}

void set_output_type(Session& session, size_t index, const oc_type* raw) {
  const Node& node = session.node;
  if (index >= node.outputs.size() || node.outputs[index] == nullptr) return;
  Type type = from_raw(*raw);
  forget_inner_symbols(session, type);
  check_supported(session.model.dims, type, "its output");
  node.outputs[index]->type = std::move(type);
}

Attribute& graph_attribute(const Session& session, oc_text name) {
  Attribute* found = session.node.find_attribute(to_view(name));
  if (found == nullptr || found->kind != OC_GRAPH) {
    refuse("the attribute {} must hold a graph", to_view(name));
  }
  return *found;
}

oc_graph* infer_graph(Session& session, oc_text name, const oc_type* inputs, size_t count) {
  std::vector<Type> types;
  for (const oc_type& raw : std::span(inputs, count)) {
    forget_inner_symbols(session, types.emplace_back(from_raw(raw)));
    check_supported(session.model.dims, types.back(), "an input of its body");
  }
  Attribute& attribute = graph_attribute(session, name);
  return to_handle(&inferrer_of(session).infer_body(session.node, attribute, types));
}

void inline_graph(Session& session, oc_text name, oc_value* const* inputs, size_t count) {
  inferrer_of(session).inline_body(session.node, graph_attribute(session, name),
                                   from_handles(inputs, count));
}

void replace(Session& session, oc_value* old_handle, oc_value* new_handle) {
  inferrer_of(session);
  Value& old_value = from_handle(old_handle);
  Value& new_value = from_handle(new_handle);
  if (&old_value == &new_value) return;
  if (certainly_differ(old_value.type, new_value.type)) {
    refuse("the plugin replaced {} by {}", print_type(session.model.dims, old_value.type),
           print_type(session.model.dims, new_value.type));
  }
  if (new_value.id >= session.first_new_value) {
    // The users were inferred with the old dims, and patterns compare against those.
    if (!new_value.has_contents() && old_value.type.shape) new_value.type = old_value.type;
    const auto learned = [](const Value* input) { return input != nullptr && input->learned; };
    if (!session.rewriting && new_value.constant && element_type(new_value.type.element).is_float) {
      new_value.learned = new_value.learned || std::ranges::any_of(session.node.inputs, learned);
    }
  }
  session.model.replace(old_value, new_value);
  session.replaced.push_back(&old_value);
}

Attribute from_raw(const oc_attribute& raw) {
  Attribute attribute{std::string(to_view(raw.name)), raw.kind};
  const auto items = [&]<class T>(const T* first) { return std::span(first, raw.count); };
  if (raw.kind == OC_INTS) {
    const auto ints = items(static_cast<const int64_t*>(raw.items));
    attribute.ints.assign(ints.begin(), ints.end());
  } else if (raw.kind == OC_FLOATS) {
    const auto floats = items(static_cast<const float*>(raw.items));
    attribute.floats.assign(floats.begin(), floats.end());
  } else if (raw.kind == OC_STRINGS) {
    for (const oc_text text : items(static_cast<const oc_text*>(raw.items))) {
      attribute.strings.emplace_back(to_view(text));
    }
  } else {
    expect(raw.kind == OC_CONSTANT, "a new node's attribute holds numbers, strings or a constant");
    attribute.constant = &from_handle(*static_cast<oc_value* const*>(raw.items));
  }
  return attribute;
}

oc_node* new_node(Session& session, const oc_node_info* info, const oc_attribute* attributes,
                  size_t count, oc_node* like) {
  inferrer_of(session);
  const Node& origin = like != nullptr ? from_handle(like) : session.node;
  Node node;
  node.name = origin.name;
  node.path = origin.path;
  node.origin = origin_of(&origin);
  // Each part of a composite op does a share of its work.
  if (!session.rewriting) node.absorbed = {node.origin};
  node.layout = origin.layout;
  node.inputs = from_handles(info->inputs, info->input_count);
  const bool is_copy = info->op.size == 0;
  if (is_copy) {
    expect(origin.bodies().empty(), "a node with a body cannot be copied");
    node.op = origin.op;
    node.opset = origin.opset;
    node.attributes = origin.attributes;
    node.implementation = origin.implementation;
  } else {
    node.op = to_view(info->op);
    node.implementation = inferrer_of(session).registry().find_newest(node.op);
    if (node.implementation == nullptr) {
      if (session.rewriting) throw Abandoned("no plugin has " + node.op);
      refuse("it is made of other ops, and no plugin has {}", node.op);
    }
    if (session.rewriting && node.implementation->overrides) {
      throw Abandoned(describe_override(*node.implementation));
    }
    node.opset = std::min(node.implementation->functions.last_opset, newest_opset());
  }
  for (const oc_attribute& raw : std::span(attributes, count)) {
    std::erase_if(node.attributes, [&](const Attribute& a) { return a.name == to_view(raw.name); });
    node.attributes.push_back(from_raw(raw));
  }
  for (size_t i = 0; i < info->output_count; ++i) {
    const bool left_out = is_copy && i < origin.outputs.size() && origin.outputs[i] == nullptr;
    node.outputs.push_back(left_out ? nullptr : session.model.new_value(""));
  }
  Node* added = session.model.insert(std::move(node), *session.node.graph, session.node.position);
  session.new_nodes.push_back(added);
  try {
    // The parts of a composite op get operands from the file, which nothing has checked yet.
    if (!session.rewriting) check_signature(session.model, *added);
    inferrer_of(session).run_plugin(*added);
  } catch (const ModelError& error) {
    if (!session.rewriting) refuse("in the {} that it is made of: {}", added->op, error.what());
    refuse("its new {} node is invalid: {}", added->op, error.what());
  }
  // A node that folded at once hands on its results.
  Node& result = session.keep(std::vector<Node>(1))[0];
  result.op = added->op;
  for (Value* output : added->outputs) {
    result.outputs.push_back(current(output));
  }
  return to_handle(result.outputs == added->outputs ? added : &result);
}

}  // namespace

void add_building_functions(oc_host& host) {
  host.new_constant = guarded<new_constant>;
  host.new_strings = guarded<new_strings>;
  host.new_symbolic = guarded<new_symbolic>;
  host.new_alias = guarded<new_alias>;
  host.set_output_type = guarded<set_output_type>;
  host.infer_graph = guarded<infer_graph>;
  host.inline_graph = guarded<inline_graph>;
  host.replace = guarded<replace>;
  host.new_node = guarded<new_node>;
}

}  // namespace onnxconv::core
