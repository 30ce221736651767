// Operands of one element that steer an op, such as a condition, a count or a position.
#pragma once

#include <string>
#include <string_view>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// Refuses a value that is present and certainly has another number of elements than one.
inline void require_single(Value value, std::string_view what) {
  require(!differ(value.size(), 1), what, " is ", value.type(), ", but must have one element");
}

/// Whether broadcasting `single` against `other` certainly leaves the shape of `other`.
inline bool is_single_within(Value single, Value other) {
  return single.size() == 1 && single.rank() <= other.rank().value_or(0);
}

inline constexpr const char* if_equal_op = "onnxconv::IfEqual";

/// Gives `x` once the sizes `a` and `b`, which a message calls `what`, prove equal: when converting
/// if that can be told, and otherwise when the code runs.
inline Value if_equal(Rewriter& graph, Value x, Value a, Value b, const std::string& what) {
  return graph.add(if_equal_op, {x, a, b}, {{"what", what}});
}

/// The only element as a number or a formula over dims. It is unknown if it depends on the data.
inline Dim known_item(Value value) {
  const MaybeDims contents = value.contents();
  return contents && contents->size() == 1 ? contents->front() : Dim();
}

/// The only element of an integer tensor, for a parameter of type int64_t.
inline Code int_item(Value value) {
  const Dim known = known_item(value);
  return known.known() ? Code(known) : item(value);
}

/// The only element of a bool tensor, as the test of an `if` or a loop.
inline Code condition(Value value) {
  const Dim known = known_item(value);
  return known.constant() ? Code(known != 0) : item(value);
}

}  // namespace onnxconv::sdk
