// For the rewrites, at stage::layout, by which an op works on a Transpose's input in its place.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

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
