#include "onnxconv/internal/untransposed.hpp"

#include <algorithm>

#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {

std::optional<Untransposed> Untransposed::of(Value value) {
  const Node transpose = value.producer();
  const std::optional<Int64s> order = permutation_of(transpose);
  if (!order || !value.rank()) return std::nullopt;
  return Untransposed{transpose.input(0), *order};
}

Int64s Untransposed::source_axes(const Int64s& axes) const {
  Int64s result;
  for (const int64_t axis : axes) {
    result.push_back(order[normalize_axis(axis, order.size())]);
  }
  return result;
}

bool Untransposed::is_channels_last() const {
  if (order.size() < 3 || order[0] != 0 || order[1] != std::ssize(order) - 1) return false;
  return std::is_sorted(order.begin() + 2, order.end());
}

Value Untransposed::restore(Rewriter& graph, Value result, const Int64s& dropped) const {
  const std::vector<bool> is_dropped = axis_flags(dropped, order.size());
  Int64s remaining;
  for (const int64_t axis : order) {
    if (is_dropped[static_cast<size_t>(axis)]) continue;
    remaining.push_back(std::count(is_dropped.begin(), is_dropped.begin() + axis, false));
  }
  const bool in_order = std::is_sorted(remaining.begin(), remaining.end());
  const Value restored =
      in_order ? result : graph.add("Transpose", {result}, {{"perm", remaining}});
  // What a message shows is the operand, which has all the axes.
  if (!dropped.empty()) note_layout(result, order);
  return restored;
}

}  // namespace onnxconv::sdk
