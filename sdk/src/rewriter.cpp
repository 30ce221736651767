#include "onnxconv/sdk/rewriter.hpp"

#include <algorithm>
#include <deque>

#include "host.hpp"
#include "onnxconv/internal/permutation.hpp"

namespace onnxconv::sdk {
namespace {

// Attributes in the form of the C interface, which borrows from them.
class RawAttributes {
 public:
  explicit RawAttributes(const Attributes& attributes) {
    for (const Attribute& attribute : attributes) {
      list.push_back(std::visit([&](const auto& items) { return raw(items); }, attribute.items));
      list.back().name = detail::to_text(attribute.name);
    }
  }

  std::vector<oc_attribute> list;

 private:
  static oc_attribute raw(const Int64s& items) { return {{}, OC_INTS, items.size(), items.data()}; }
  static oc_attribute raw(const std::vector<float>& items) {
    return {{}, OC_FLOATS, items.size(), items.data()};
  }
  oc_attribute raw(const std::vector<std::string>& items) {
    std::vector<oc_text>& texts = texts_.emplace_back(items.size());
    std::transform(items.begin(), items.end(), texts.begin(), detail::to_text);
    return {{}, OC_STRINGS, texts.size(), texts.data()};
  }
  oc_attribute raw(Value value) {
    return {{}, OC_CONSTANT, 1, static_cast<const void*>(&values_.emplace_back(value.handle()))};
  }

  std::deque<std::vector<oc_text>> texts_;
  std::deque<oc_value*> values_;
};

}  // namespace

Value Rewriter::add(std::string_view op, const Values& inputs, const Attributes& attributes,
                    Node like) {
  return add_tuple(1, op, inputs, attributes, like).front();
}

Values Rewriter::add_tuple(size_t count, std::string_view op, const Values& inputs,
                           const Attributes& attributes, Node like) {
  const auto handles = detail::to_handles(inputs);
  const oc_node_info info{.size = sizeof(oc_node_info),
                          .op = detail::to_text(op),
                          .opset = 0,
                          .input_count = handles.size(),
                          .inputs = handles.data(),
                          .output_count = count,
                          .outputs = nullptr,
                          .traits = 0};
  const RawAttributes raw(attributes);
  const Node added(
      detail::host(&oc_host::new_node, &info, raw.list.data(), raw.list.size(), like.handle()));
  // A rewrite that runs a step in another layout puts a Transpose after it.
  const std::optional<Int64s> permutation = added.input(0) ? permutation_of(added) : std::nullopt;
  if (permutation) note_layout(added.input(0), *permutation);
  return added.outputs();
}

Values Rewriter::copy(Node node, const Values& inputs, const Attributes& changes) {
  return add_tuple(node.outputs().size(), "", inputs, changes, node);
}

void Rewriter::replace(Value old_value, Value new_value) {
  detail::host(&oc_host::replace, old_value.handle(), new_value.handle());
}

}  // namespace onnxconv::sdk
