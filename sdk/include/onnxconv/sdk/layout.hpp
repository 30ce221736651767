// The channels-last pass. A layer that wants another layout puts a Transpose before and after
// itself. At stage::layout each op moves those past itself, until pairs meet and cancel. An op with
// trait::any_layout needs no rewrite for that, and any other writes one with `Untransposed`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// For each axis of a Transpose's output, the input's axis that it is. Nothing for any other node,
/// and if neither the attribute nor the rank is known.
std::optional<Int64s> permutation_of(Node transpose);

/// The permutation that undoes this one.
Int64s inverse_permutation(const Int64s& permutation);

/// `items[permutation[0]], items[permutation[1]], ...`: what a Transpose makes of a shape.
template <class T>
std::vector<T> permuted(const std::vector<T>& items, const Int64s& permutation) {
  std::vector<T> result;
  result.reserve(permutation.size());
  for (const int64_t axis : permutation) {
    result.push_back(items.at(static_cast<size_t>(axis)));
  }
  return result;
}

/// A value as it was before its Transpose: its axis `i` is the axis `order[i]` of `source`.
struct Untransposed {
  Value source;
  Int64s order;

  /// Nothing unless a Transpose of known rank computes the value.
  static std::optional<Untransposed> of(Value value);

  /// The axes of `source` that these axes of the value come from.
  Int64s source_axes(const Int64s& axes) const;
  /// Whether `source` is the value with its axis 1 moved to the end.
  bool is_channels_last() const;
  /// Puts a result that was computed from `source` in the value's order. `dropped` names the axes
  /// of `source` that the result lacks.
  Value restore(Rewriter& graph, Value result, const Int64s& dropped = {}) const;
};

}  // namespace onnxconv::sdk
