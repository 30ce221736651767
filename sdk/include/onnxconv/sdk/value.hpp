// The one kind of value: a type and, if they are known, the contents.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxconv/sdk/error.hpp"
#include "onnxconv/sdk/type.hpp"

namespace onnxconv::sdk {

class Node;
using Int64s = std::vector<int64_t>;

/// A handle to a value of the graph. It may be kept in a config. An input that was left out is an
/// absent value, which is false, and of which nothing is known.
class Value {
 public:
  Value() = default;
  explicit Value(oc_value* handle) : handle_(handle) {}
  explicit operator bool() const { return handle_ != nullptr; }
  bool operator==(const Value&) const = default;
  oc_value* handle() const { return handle_; }

  std::string name() const;
  Type type() const;
  Element element() const;
  MaybeDims shape() const;
  std::optional<int> rank() const;
  /// The size of an axis, which may count from the end. It is unknown if the rank is.
  Dim dim(int64_t axis) const;
  /// The number of elements.
  Dim size() const;

  /// Whether every element is known now.
  bool is_constant() const;
  /// Whether it is a constant that retraining may change. Its elements belong in the weights file,
  /// so read them to compute other constants, or to match a pattern, but not to write code.
  bool is_learned() const;
  /// The elements of a constant, whose type must have the size of T. They stay valid until the
  /// callback returns.
  template <class T>
  std::span<const T> data() const {
    const std::span<const std::byte> raw = bytes(sizeof(T));
    return {reinterpret_cast<const T*>(raw.data()), raw.size() / sizeof(T)};
  }
  /// The elements of a constant of integers or bools.
  std::optional<Int64s> ints() const;
  /// The elements of a constant of any numeric type.
  std::optional<std::vector<double>> numbers() const;
  /// The element of a numeric constant that has exactly one.
  std::optional<double> number() const;
  std::optional<std::vector<std::string>> strings() const;
  /// The elements of a small value, if each is a whole number or an expression over symbols.
  MaybeDims contents() const;

  /// For rewrites: the node that computes it. It is absent for an input or a constant, and where
  /// rewrites must not look: in another graph, or at an op that was overridden.
  Node producer() const;
  /// For rewrites: one node for each use, absent where rewrites must not look.
  std::vector<Node> users() const;
  /// For rewrites: whether one node uses it, perhaps several times, and it is no graph's output.
  bool has_one_user() const;
  bool is_graph_output() const;
  /// For rewrites: whether it is a float that reaches a discontinuous op, such as a comparison,
  /// through elementwise and moving ops alone. It must then be computed by the file's operations in
  /// the file's order, each with its own rounding.
  bool is_exact() const;

 private:
  std::span<const std::byte> bytes(size_t expected_element_size) const;

  oc_value* handle_ = nullptr;
};

using Values = std::vector<Value>;

/// The most elements that `contents` gives, and that folding by arithmetic should produce.
inline constexpr int64_t max_contents = 64;

/// A new constant, and its zeroed elements for the caller to fill.
template <class T>
struct NewConstant {
  Value value;
  std::span<T> data;
};

/// A constant of any numeric type. It takes its name from `like`, and is learned if that is.
NewConstant<std::byte> new_constant(Element element, const Int64s& shape, Value like = {});

template <class T>
NewConstant<T> new_constant(const Int64s& shape, Value like = {}) {
  const NewConstant<std::byte> raw = new_constant(element_of<T>, shape, like);
  return {raw.value, {reinterpret_cast<T*>(raw.data.data()), raw.data.size() / sizeof(T)}};
}

/// A constant from numbers, each cast to the element type. Refuses one that an integer cannot hold.
Value constant(Element element, const Int64s& shape, const std::vector<double>& numbers,
               Value like = {});
Value constant(const Int64s& shape, const std::vector<std::string>& strings);
/// A vector of int64.
Value constant(const Int64s& numbers);

/// A dim as an element of this type holds it: wrapped by int32, and rounded by float32 and float64.
Dim stored_as(Element element, Dim dim);

/// A value whose elements are these dims, rounded or wrapped to the element type. It is absent if
/// one is unknown, or if that type cannot hold expressions: only int32, int64, bool, float32 and
/// float64 can.
Value symbolic(Element element, const Int64s& shape, const Dims& exact);
/// A vector of int64, such as a shape.
Value symbolic(const Dims& elements);

/// The known contents of `value` under another shape, without a copy. It is absent if they are not
/// known.
Value reshaped(Value value, const Int64s& shape);

}  // namespace onnxconv::sdk
