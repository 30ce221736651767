#include "onnxconv/sdk/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "onnxconv/runtime/shape.hpp"

namespace onnxconv::sdk {

size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(rank > 0, "the axis is ", axis, ", but a scalar has no axes");
  require(axis >= -count && axis < count, "the axis is ", axis, ", but for rank ", rank,
          " it must be from ", -count, " to ", count - 1);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

bool is_last_axis(int64_t axis, Value value) {
  return axis == -1 || axis == value.rank().value_or(0) - 1;
}

std::vector<bool> axis_flags(const Int64s& axes, size_t rank) {
  std::vector<bool> flags(rank);
  for (const int64_t axis : axes) {
    require(!flags[normalize_axis(axis, rank)], "the axes ", axes, " repeat an axis");
    flags[normalize_axis(axis, rank)] = true;
  }
  return flags;
}

std::vector<bool> named_axes(const Int64s& axes, size_t rank) {
  std::vector<bool> flags(rank);
  for (const int64_t axis : axes) {
    flags[normalize_axis(axis, rank)] = true;
  }
  return flags;
}

Value unless_empty(Value value) { return value.size() == 0 ? Value() : value; }

std::optional<Int64s> axes_or_first(Value axes, Dim count) {
  if (unless_empty(axes)) return axes.ints();
  const int64_t known = count.constant().value_or(INT64_MAX);
  if (known > max_contents) return std::nullopt;
  Int64s first(static_cast<size_t>(known));
  std::iota(first.begin(), first.end(), 0);
  return first;
}

MaybeDims broadcast(const MaybeDims& a, const MaybeDims& b) {
  if (!a || !b) return std::nullopt;
  const Dims& shorter = a->size() < b->size() ? *a : *b;
  Dims result = a->size() < b->size() ? *b : *a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Dim& dim = result[result.size() - shorter.size() + i];
    if (differ(dim, shorter[i]) && differ(dim, 1) && differ(shorter[i], 1)) {
      fail("cannot broadcast the shapes ", *a, " and ", *b);
    }
    dim = broadcast(dim, shorter[i]);
  }
  return result;
}

MaybeDims broadcast(const Values& values) {
  MaybeDims result = Dims();
  for (const Value value : values) {
    if (value) result = broadcast(result, value.shape());
  }
  return result;
}

Dim unify(Dim a, Dim b, std::string_view what) {
  require(!differ(a, b), what, " must be equal, but are ", a, " and ", b);
  if (!a.known() || !b.known()) return a.known() ? a : b;
  // Expressions are numbered as they arise, after the constants, so the earlier is the simpler.
  return a.raw().expression <= b.raw().expression ? a : b;
}

void require_rank(Value value, int lowest, int highest) {
  const int rank = value.rank().value_or(lowest);
  if (rank >= lowest && rank <= highest) return;
  const std::string allowed =
      std::to_string(lowest) + (highest >= max_rank ? " or more"
                                : highest > lowest  ? " to " + std::to_string(highest)
                                                    : "");
  fail("the input ", value.name(), " is ", value.type(), ", but must have rank ", allowed);
}

Dims slice(const Dims& dims, size_t first, size_t last) {
  last = std::min(last, dims.size());
  Dims part(dims.data() + std::min(first, last), dims.data() + last);
  return part;
}

Dims join(Dims front, const Dims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

MaybeDims insert_axis(const MaybeDims& shape, int64_t axis, Dim size) {
  if (!shape) return std::nullopt;
  const size_t place = normalize_axis(axis, shape->size() + 1);
  return join(join(slice(*shape, 0, place), {size}), slice(*shape, place));
}

MaybeDims replace_axis(const MaybeDims& shape, int64_t axis, const MaybeDims& dims) {
  if (!shape || !dims) return std::nullopt;
  const size_t place = normalize_axis(axis, shape->size());
  return join(join(slice(*shape, 0, place), *dims), slice(*shape, place + 1));
}

MaybeDims without_axis(const MaybeDims& shape, int64_t axis) {
  return replace_axis(shape, axis, Dims());
}

Dim product(const Dims& dims) {
  Dim result = 1;
  for (const Dim dim : dims) {
    result = result * dim;
  }
  return result;
}

Dims to_dims(const Int64s& numbers) {
  Dims dims(numbers.begin(), numbers.end());
  return dims;
}

std::optional<Int64s> constants(const MaybeDims& dims) {
  if (!dims) return std::nullopt;
  Int64s numbers;
  for (const Dim dim : *dims) {
    const std::optional<int64_t> number = dim.constant();
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

MaybeDims entries(Value list) {
  if (MaybeDims known = list.contents()) return known;
  const std::optional<int64_t> length = list.size().constant();
  if (!length || *length > max_contents) return std::nullopt;
  return Dims(static_cast<size_t>(*length));
}

}  // namespace onnxconv::sdk
