// The operands of a Slice node, as they are known before the model runs.
#pragma once

#include <optional>
#include <vector>

#include "onnxconv/plugin.hpp"

namespace onnxconv::sdk {

/// `start:end:step` on one axis, which does not count from the end if the rank is known.
struct AxisCut {
  int64_t axis;
  Dim start;
  Dim end;
  Dim step;

  /// How many entries it takes from an axis of this size.
  Dim length(Dim size) const;
  /// Whether it certainly takes them all, in order.
  bool keeps_all(Dim size) const { return step == 1 && length(size) == size; }
  bool known() const { return start.known() && end.known() && step.known(); }
  bool operator==(const AxisCut&) const = default;
};

struct SliceOperands {
  explicit SliceOperands(const Node& slice);

  /// The cuts, if at least their axes are known.
  std::optional<std::vector<AxisCut>> cuts() const;
  /// Those that may drop or move anything, if all are known in full.
  std::optional<std::vector<AxisCut>> known_cuts() const;

  Value input;
  Value starts;
  Value ends;
  Value axes;
  Value steps;
};

/// Cuts that do both in one go, if no axis occurs twice.
std::optional<std::vector<AxisCut>> combined(std::vector<AxisCut> first,
                                             const std::vector<AxisCut>& second);
/// The inputs of a Slice that makes these cuts, which must be known.
Values slice_inputs(Value input, const std::vector<AxisCut>& cuts);
/// Each cut as the kernels take it.
std::vector<Code> cuts_code(const std::vector<AxisCut>& cuts);

Entries split_op();
Entries slice_assignment();
Entries slice_rewrites();

}  // namespace onnxconv::sdk
