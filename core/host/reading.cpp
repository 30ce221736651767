// The host functions with which a plugin looks at the graph.
#include <algorithm>

#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/dim_printer.hpp"

namespace onnxconv::core {
namespace {

oc_value* const* to_handles(const std::vector<Value*>& values) {
  return reinterpret_cast<oc_value* const*>(values.data());
}

// Rewrites stay within one graph, so they never move work into a loop or out of a branch.
Node* if_visible(const Session& session, Node* node) {
  const bool visible = node != nullptr && node->graph == session.node.graph &&
                       node->implementation != nullptr && !node->implementation->overrides;
  return visible ? node : nullptr;
}

bool has_one_user(const Session& session, const Value& value) {
  if (value.output_uses > 0 || value.uses.empty()) return false;
  const Node* first = if_visible(session, value.uses.front().node);
  return std::ranges::all_of(value.uses, [&](Value::Use use) { return use.node == first; });
}

void element_info([[maybe_unused]] Session& session, int32_t element, oc_element_info* info) {
  const ElementType& type = element_type(element);
  fill(info, {0, type.bytes(), to_text(type.name), to_text(type.spelled)});
}

void value_info(Session& session, oc_value* handle, oc_value_info* info) {
  const Value& value = from_handle(handle);
  const Dim* symbolic = value.symbolic ? value.symbolic->data() : nullptr;
  fill(info, {.size = 0,
              .name = to_text(value.name),
              .type = to_raw(value.type),
              .constant = value.constant.get(),
              .symbolic = reinterpret_cast<const oc_dim*>(symbolic),
              .learned = value.learned ? 1 : 0,
              .is_output = value.output_uses > 0 ? 1 : 0,
              .has_one_user = has_one_user(session, value) ? 1 : 0,
              .producer = to_handle(if_visible(session, value.producer)),
              .is_exact = value.exact ? 1 : 0});
}

void node_info([[maybe_unused]] Session& session, oc_node* handle, oc_node_info* info) {
  const Node& node = from_handle(handle);
  fill(info, {0, to_text(node.op), node.opset, node.inputs.size(), to_handles(node.inputs),
              node.outputs.size(), to_handles(node.outputs), node.traits});
}

void graph_info(Session& session, oc_graph* handle, oc_graph_info* info) {
  const Graph& graph = from_handle(handle);
  const std::vector<Value*> outputs = graph.outputs();
  fill(info, {0, graph.inputs.size(), to_handles(graph.inputs), outputs.size(),
              reinterpret_cast<oc_value* const*>(session.keep(outputs))});
}

oc_node* const* users(Session& session, oc_value* handle, size_t* count) {
  std::vector<oc_node*> nodes;
  for (const Value::Use use : from_handle(handle).uses) {
    nodes.push_back(to_handle(if_visible(session, use.node)));
  }
  *count = nodes.size();
  return session.keep(std::move(nodes));
}

oc_attribute attribute(Session& session, oc_node* node, oc_text name) {
  Attribute* found = from_handle(node).find_attribute(to_view(name));
  if (found == nullptr) return {name, OC_ABSENT, 0, nullptr};
  found->read = true;
  switch (found->kind) {
    case OC_INTS:
      return {name, OC_INTS, found->ints.size(), found->ints.data()};
    case OC_FLOATS:
      return {name, OC_FLOATS, found->floats.size(), found->floats.data()};
    case OC_STRINGS: {
      std::vector<oc_text> texts(found->strings.size());
      std::ranges::transform(found->strings, texts.begin(), to_text);
      return {name, OC_STRINGS, found->strings.size(), session.keep(std::move(texts))};
    }
    case OC_CONSTANT:
      return {name, OC_CONSTANT, 1, static_cast<const void*>(&found->constant)};
    case OC_TYPE:
      return {name, OC_TYPE, 1, session.keep(std::vector{to_raw(found->type)})};
    case OC_GRAPH: {
      std::vector<oc_type> types(found->declared_inputs.size());
      std::ranges::transform(found->declared_inputs, types.begin(), to_raw);
      return {name, OC_GRAPH, types.size(), session.keep(std::move(types))};
    }
    default:
      return {name, found->kind, 0, nullptr};
  }
}

oc_dim dim_apply(Session& session, int32_t operation, oc_dim a, oc_dim b) {
  const Dim result = session.model.dims.apply(operation, from_raw(a), from_raw(b));
  return {result.constant, result.expression};
}

oc_text dim_text(Session& session, oc_dim dim) {
  return session.keep_text(print_dim(session.model.dims, from_raw(dim)));
}

}  // namespace

void add_reading_functions(oc_host& host) {
  host.element_info = guarded<element_info>;
  host.value_info = guarded<value_info>;
  host.node_info = guarded<node_info>;
  host.graph_info = guarded<graph_info>;
  host.users = guarded<users>;
  host.attribute = guarded<attribute>;
  host.dim_apply = guarded<dim_apply>;
  host.dim_text = guarded<dim_text>;
}

}  // namespace onnxconv::core
