// A node of the graph: its op, operands and attributes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/value.hpp"

namespace onnxconv::sdk {

/// Traits of an op, which combine with `|`.
namespace trait {
/// Two calls may differ, so it is never merged with its twin or moved to load time.
inline constexpr uint64_t random = OC_RANDOM;
/// Given only weights, it runs at load time even if its result is larger than they are.
inline constexpr uint64_t at_load_time = OC_AT_LOAD_TIME;
/// Each element of a result is computed from one element of each operand.
inline constexpr uint64_t elementwise = OC_ELEMENTWISE;
/// Each element of a result is an element of an operand, or padding. It may pick them by value.
inline constexpr uint64_t moves_data = OC_MOVES_DATA;
/// The last bit of a float operand can decide the answer: see Value::is_exact.
inline constexpr uint64_t discontinuous = OC_DISCONTINUOUS;
/// It means the same with float32 in place of each 16-bit float operand and result, so a model in
/// float16 runs it in float32 between its neighbours.
inline constexpr uint64_t any_float = OC_ANY_FLOAT;
/// Its operands broadcast as those of Add do, and nothing in it names an axis. So it works on
/// channels-last tensors as they are. Implies `elementwise`.
inline constexpr uint64_t any_layout = OC_ANY_LAYOUT;
/// Its one result holds elements of its first operand alone, picked by position or by order, and
/// that operand may be int8 or uint8. So it works on quantized codes. Implies `moves_data`.
inline constexpr uint64_t selects = OC_SELECTS;
/// Its result is its first operand under another shape. Implies `selects`.
inline constexpr uint64_t reshapes = OC_RESHAPES;
/// A rewrite at stage::layout moves a Transpose past it, so one before it may still cancel.
inline constexpr uint64_t follows_layout = OC_FOLLOWS_LAYOUT;
}  // namespace trait

/// A handle to a node. An absent node is false, is no op, and has only absent inputs, so a rewrite
/// can follow a chain and test once.
class Node {
 public:
  Node() = default;
  explicit Node(oc_node* handle) : handle_(handle) {}
  explicit operator bool() const { return handle_ != nullptr; }
  bool operator==(const Node&) const = default;
  oc_node* handle() const { return handle_; }

  /// "Add" in the default domain, and "DOMAIN::Op" in others.
  std::string op() const;
  bool is(std::string_view name) const { return op() == name; }
  int64_t opset() const;
  /// Whether it has any of these traits.
  bool has(uint64_t traits) const;

  /// An operand or a result, absent if it was left out.
  Value input(size_t index) const;
  Value output(size_t index = 0) const;
  Values inputs() const;
  Values outputs() const;

  /// An attribute, if it is there. T is int64_t, bool, float, std::string, a std::vector of
  /// int64_t, float or std::string, Element, Type, or Value, which reads tensors and lists alike.
  /// An attribute that extract_config does not read is an error.
  template <class T>
  std::optional<T> find(std::string_view name) const;

  /// An attribute that must be there.
  template <class T>
  T get(std::string_view name) const {
    std::optional<T> found = find<T>(name);
    if (!found) fail("the attribute ", name, " is missing");
    return *std::move(found);
  }

  /// An attribute with a default.
  template <class T>
  T get(std::string_view name, std::type_identity_t<T> fallback) const {
    return find<T>(name).value_or(std::move(fallback));
  }

  /// A string attribute that must be one of `allowed`. The first is the default.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> allowed) const;

  /// Accepts an attribute that does not affect the result.
  void ignore(std::string_view name) const;

  /// What was the attribute `name` before the opset `moved_in`, and is an input since.
  Value attribute_or_input(std::string_view name, size_t index, int64_t moved_in) const;

 private:
  oc_node* handle_ = nullptr;
};

template <>
std::optional<int64_t> Node::find(std::string_view name) const;
template <>
std::optional<bool> Node::find(std::string_view name) const;
template <>
std::optional<float> Node::find(std::string_view name) const;
template <>
std::optional<std::string> Node::find(std::string_view name) const;
template <>
std::optional<Int64s> Node::find(std::string_view name) const;
template <>
std::optional<std::vector<float>> Node::find(std::string_view name) const;
template <>
std::optional<std::vector<std::string>> Node::find(std::string_view name) const;
template <>
std::optional<Element> Node::find(std::string_view name) const;
template <>
std::optional<Type> Node::find(std::string_view name) const;
template <>
std::optional<Value> Node::find(std::string_view name) const;

// The host checks the inputs only of the standard's ops. These two serve the others.
/// An input that must be there.
Value required_input(const Node& node, size_t index);
/// Refuses a node that has inputs past the first `most`, which would go unread.
void require_inputs(const Node& node, size_t most);

/// The inferred body of a control-flow node.
struct Body {
  oc_graph* handle = nullptr;
  Values inputs;
  Values outputs;
};

}  // namespace onnxconv::sdk
