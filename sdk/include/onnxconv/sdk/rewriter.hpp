// What a rewrite works with. It looks at one node and its neighbours, and either returns or adds
// nodes and replaces a value. The host removes whatever is then unused.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "onnxconv/sdk/node.hpp"
#include "onnxconv/sdk/stages.hpp"

namespace onnxconv::sdk {

/// An attribute of a new node.
struct Attribute {
  Attribute(std::string_view name, int64_t value) : name(name), items(Int64s{value}) {}
  Attribute(std::string_view name, int value) : Attribute(name, int64_t{value}) {}
  Attribute(std::string_view name, float value) : name(name), items(std::vector{value}) {}
  Attribute(std::string_view name, std::string value)
      : name(name), items(std::vector{std::move(value)}) {}
  template <class T>
  Attribute(std::string_view name, std::vector<T> list) : name(name), items(std::move(list)) {}
  Attribute(std::string_view name, Value constant) : name(name), items(constant) {}

  std::string name;
  std::variant<Int64s, std::vector<float>, std::vector<std::string>, Value> items;
};

using Attributes = std::vector<Attribute>;

/// The node that a rewrite is tried on. New nodes are inferred and folded at once, and take the
/// newest form of their op. If no plugin has that op, the rewrite gives up, with a warning.
class Rewriter : public Node {
 public:
  using Node::Node;

  /// Adds a node and gives its output. The step is named after `like`, or after this node.
  Value add(std::string_view op, const Values& inputs, const Attributes& attributes = {},
            Node like = {});
  /// The same for an op with several outputs.
  Values add_tuple(size_t count, std::string_view op, const Values& inputs,
                   const Attributes& attributes = {}, Node like = {});
  /// Adds a copy of a node with other inputs, and with some attributes set.
  Values copy(Node node, const Values& inputs, const Attributes& changes = {});

  /// Makes every use of `old_value` one of `new_value`, which has the same type and elements.
  void replace(Value old_value, Value new_value);
  /// Replaces this node's output.
  void replace(Value new_value) { replace(output(), new_value); }
};

}  // namespace onnxconv::sdk
