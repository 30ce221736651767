#include "onnxconv/sdk/node.hpp"

#include <algorithm>
#include <cstring>

#include "host.hpp"
#include "onnxconv/sdk/inference.hpp"

namespace onnxconv::sdk {
namespace {

oc_node_info describe(Node node) {
  return node ? detail::info(&oc_host::node_info, node.handle()) : oc_node_info{};
}

oc_attribute read_attribute(Node node, std::string_view name) {
  return node ? detail::host(&oc_host::attribute, node.handle(), detail::to_text(name))
              : oc_attribute{};
}

template <class Item>
std::optional<std::vector<Item>> read_list(Node node, std::string_view name, int64_t kind,
                                           const char* expected) {
  const oc_attribute found = read_attribute(node, name);
  if (found.kind == OC_ABSENT) return std::nullopt;
  require(found.kind == kind, "the attribute ", name, " must hold ", expected);
  const auto* items = static_cast<const Item*>(found.items);
  return std::vector<Item>(items, items + found.count);
}

template <class Item>
std::optional<Item> only(const std::optional<std::vector<Item>>& list, std::string_view name) {
  if (!list) return std::nullopt;
  require(list->size() == 1, "the attribute ", name, " has ", list->size(), " values, not one");
  return list->front();
}

}  // namespace

std::string Node::op() const { return detail::from_text(describe(*this).op); }
int64_t Node::opset() const { return describe(*this).opset; }
bool Node::has(uint64_t traits) const { return (describe(*this).traits & traits) != 0; }

Value Node::input(size_t index) const {
  const oc_node_info info = describe(*this);
  return Value(index < info.input_count ? info.inputs[index] : nullptr);
}

Value Node::output(size_t index) const {
  const oc_node_info info = describe(*this);
  return Value(index < info.output_count ? info.outputs[index] : nullptr);
}

Values Node::inputs() const {
  const oc_node_info info = describe(*this);
  return detail::from_handles(info.inputs, info.input_count);
}

Values Node::outputs() const {
  const oc_node_info info = describe(*this);
  return detail::from_handles(info.outputs, info.output_count);
}

template <>
std::optional<Int64s> Node::find(std::string_view name) const {
  return read_list<int64_t>(*this, name, OC_INTS, "integers");
}

template <>
std::optional<std::vector<float>> Node::find(std::string_view name) const {
  return read_list<float>(*this, name, OC_FLOATS, "floats");
}

template <>
std::optional<std::vector<std::string>> Node::find(std::string_view name) const {
  const auto texts = read_list<oc_text>(*this, name, OC_STRINGS, "strings");
  if (!texts) return std::nullopt;
  std::vector<std::string> strings(texts->size());
  std::transform(texts->begin(), texts->end(), strings.begin(), detail::from_text);
  return strings;
}

template <>
std::optional<int64_t> Node::find(std::string_view name) const {
  return only(find<Int64s>(name), name);
}

template <>
std::optional<bool> Node::find(std::string_view name) const {
  const auto number = find<int64_t>(name);
  return number ? std::optional(*number != 0) : std::nullopt;
}

template <>
std::optional<float> Node::find(std::string_view name) const {
  return only(find<std::vector<float>>(name), name);
}

template <>
std::optional<std::string> Node::find(std::string_view name) const {
  return only(find<std::vector<std::string>>(name), name);
}

template <>
std::optional<Element> Node::find(std::string_view name) const {
  const auto number = find<int64_t>(name);
  return number ? std::optional(to_element(*number)) : std::nullopt;
}

template <>
std::optional<Type> Node::find(std::string_view name) const {
  const auto type = only(read_list<oc_type>(*this, name, OC_TYPE, "a type"), name);
  return type ? std::optional(detail::from_raw(*type)) : std::nullopt;
}

template <>
std::optional<Value> Node::find(std::string_view name) const {
  const oc_attribute found = read_attribute(*this, name);
  const Int64s shape{static_cast<int64_t>(found.count)};
  switch (found.kind) {
    case OC_ABSENT:
      return std::nullopt;
    case OC_CONSTANT:
      return Value(*static_cast<oc_value* const*>(found.items));
    case OC_INTS:
      return constant(get<Int64s>(name));
    case OC_STRINGS:
      return constant(shape, get<std::vector<std::string>>(name));
    case OC_FLOATS: {
      const NewConstant<float> floats = new_constant<float>(shape);
      std::copy_n(static_cast<const float*>(found.items), found.count, floats.data.begin());
      return floats.value;
    }
    default:
      fail("the attribute ", name, " must hold a tensor or a list");
  }
}

std::string Node::choice(std::string_view name,
                         std::initializer_list<std::string_view> allowed) const {
  auto found = get<std::string>(name, std::string(*allowed.begin()));
  if (std::find(allowed.begin(), allowed.end(), found) != allowed.end()) return found;
  std::string listed;
  for (const std::string_view option : allowed) {
    listed += listed.empty() ? "" : ", ";
    listed += option;
  }
  fail("the attribute ", name, " is \"", found, "\", but must be one of ", listed);
}

void Node::ignore(std::string_view name) const { read_attribute(*this, name); }

Value Node::attribute_or_input(std::string_view name, size_t index, int64_t moved_in) const {
  return opset() < moved_in ? get<Value>(name, {}) : input(index);
}

Value required_input(const Node& node, size_t index) {
  require(static_cast<bool>(node.input(index)), "its input ", index, " is missing");
  return node.input(index);
}

void require_inputs(const Node& node, size_t most) {
  const size_t count = node.inputs().size();
  require(count <= most, "it has ", count, " inputs, but only the first ", most, " are supported");
}

void Inference::set_output(size_t index, const Type& type) {
  const oc_type raw = detail::to_raw(type);
  detail::host(&oc_host::set_output_type, index, &raw);
}

void Inference::set_output(size_t index, Element element, const MaybeDims& shape) {
  set_output(index, Type{element, shape});
}

std::optional<int> Inference::declared_rank(std::string_view attribute, size_t input) const {
  const oc_attribute graph = read_attribute(*this, attribute);
  if (graph.kind != OC_GRAPH || input >= graph.count) return std::nullopt;
  const int64_t rank = static_cast<const oc_type*>(graph.items)[input].rank;
  return rank < 0 ? std::nullopt : std::optional(static_cast<int>(rank));
}

Body Inference::infer_body(std::string_view attribute, const std::vector<Type>& inputs) {
  std::vector<oc_type> raw(inputs.size());
  std::transform(inputs.begin(), inputs.end(), raw.begin(), detail::to_raw);
  return detail::to_body(
      detail::host(&oc_host::infer_graph, detail::to_text(attribute), raw.data(), raw.size()));
}

void Inference::inline_body(std::string_view attribute, const Values& inputs) {
  const auto handles = detail::to_handles(inputs);
  detail::host(&oc_host::inline_graph, detail::to_text(attribute), handles.data(), handles.size());
}

}  // namespace onnxconv::sdk
