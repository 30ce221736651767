#include "onnxconv/sdk/layout.hpp"

#include <algorithm>
#include <numeric>

#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {

std::optional<Int64s> permutation_of(Node transpose) {
  if (!transpose.is("Transpose")) return std::nullopt;
  const std::optional<int> rank = transpose.input(0).rank();
  Int64s permutation = transpose.get<Int64s>("perm", {});
  if (permutation.empty()) {
    if (!rank) return std::nullopt;
    permutation.resize(static_cast<size_t>(*rank));
    std::iota(permutation.rbegin(), permutation.rend(), 0);
  }
  require(!rank || *rank == std::ssize(permutation), "the permutation ", permutation,
          " does not suit ", transpose.input(0).type());
  axis_flags(permutation, permutation.size());
  for (int64_t& axis : permutation) {
    axis = static_cast<int64_t>(normalize_axis(axis, permutation.size()));
  }
  return permutation;
}

Int64s inverse_permutation(const Int64s& permutation) {
  Int64s inverse(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis) {
    inverse.at(static_cast<size_t>(permutation[axis])) = static_cast<int64_t>(axis);
  }
  return inverse;
}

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
