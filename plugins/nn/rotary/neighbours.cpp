#include "neighbours.hpp"

#include "onnxconv/internal/reshaping.hpp"
#include "onnxconv/internal/slicing.hpp"

using namespace onnxconv::sdk;

namespace {

// x, from x[..., first::2] or from x.reshape(..., 2)[..., first], in any shape.
Value source_of(Value part, int64_t first) {
  part = before_reshapes(part);
  if (const auto run = Columns::of(part); run && run->whole.dim(-1) == 2)
    return run->start == first && run->width == 1 ? run->whole : Value();
  const Node node = part.producer();
  const Value whole = node.input(0);
  if (whole.rank().value_or(0) == 0) return {};
  const auto is_last = [&](std::optional<double> axis) {
    return axis == -1 || axis == static_cast<double>(whole.rank().value_or(0) - 1);
  };
  const auto start = static_cast<double>(first);
  const bool slices = node.is("Slice") && node.input(1).number() == start &&
                      is_last(node.input(3).number()) && node.input(4).number() == 2 &&
                      part.dim(-1) * 2 == whole.dim(-1);
  const bool gathers = node.is("Gather") && node.input(1).number() == start && whole.dim(-1) == 2 &&
                       is_last(static_cast<double>(node.get<int64_t>("axis", 0)));
  return slices || gathers ? whole : Value();
}

}  // namespace

Value source_of_pairs(Value even, Value odd) {
  const Value whole = source_of(even, 0);
  return whole == source_of(odd, 1) ? before_reshapes(whole) : Value();
}

std::optional<std::array<Value, 2>> alternating_in(Value joined) {
  const Value pairs = before_reshapes(joined);
  const Node concat = pairs.producer();
  if (!concat.is("Concat") || concat.inputs().size() != 2 || pairs.rank() != 5) return std::nullopt;
  const auto axis = concat.get<int64_t>("axis", 1);
  const Dims half{pairs.dim(0), pairs.dim(1), pairs.dim(2), pairs.dim(3), 1};
  const Dims merged{pairs.dim(0), pairs.dim(1), pairs.dim(2), pairs.dim(3) * 2};
  if ((axis != 4 && axis != -1) || concat.input(0).shape() != half ||
      concat.input(1).shape() != half || joined.shape() != merged)
    return std::nullopt;
  return std::array{before_reshapes(concat.input(0)), before_reshapes(concat.input(1))};
}
