// Reasoning about shapes that many ops share.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/value.hpp"

namespace onnxconv::sdk {

/// Turns an axis in [-rank, rank) into one in [0, rank), and refuses any other.
size_t normalize_axis(int64_t axis, size_t rank);
/// Whether an axis is certainly the last of a value.
bool is_last_axis(int64_t axis, Value value);

/// For each of `rank` axes, whether `axes` names it. Refuses an axis that is repeated.
std::vector<bool> axis_flags(const Int64s& axes, size_t rank);
/// The same, but an axis may be named more than once.
std::vector<bool> named_axes(const Int64s& axes, size_t rank);

/// The value, or an absent one if it has no elements: exporters also leave operands out that way.
Value unless_empty(Value value);
/// The entries of an operand of axes, if they are known. An absent or empty one names the first
/// `count` axes.
std::optional<Int64s> axes_or_first(Value axes, Dim count);

/// The shape that two shapes, or those of all present values, broadcast to.
MaybeDims broadcast(const MaybeDims& a, const MaybeDims& b);
MaybeDims broadcast(const Values& values);

/// The simpler of two dims that must be equal. Refuses them, as `what`, if they certainly differ.
Dim unify(Dim a, Dim b, std::string_view what);
/// Refuses a value whose rank is known and not in [lowest, highest].
void require_rank(Value value, int lowest, int highest);

/// The dims from `first` up to `last`, or to the end.
Dims slice(const Dims& dims, size_t first, size_t last = SIZE_MAX);
Dims join(Dims front, const Dims& back);
/// The shape with a new axis, which has the place `axis` in the result.
MaybeDims insert_axis(const MaybeDims& shape, int64_t axis, Dim size);
/// The shape with `dims` in the place of an axis.
MaybeDims replace_axis(const MaybeDims& shape, int64_t axis, const MaybeDims& dims);
/// The shape without one of its axes.
MaybeDims without_axis(const MaybeDims& shape, int64_t axis);
Dim product(const Dims& dims);
Dims to_dims(const Int64s& numbers);
/// The dims as numbers, if all are.
std::optional<Int64s> constants(const MaybeDims& dims);

/// What is known of a list such as a shape operand: its contents, or as many unknown dims as it
/// has elements, or nothing if even that is unknown.
MaybeDims entries(Value list);

}  // namespace onnxconv::sdk
