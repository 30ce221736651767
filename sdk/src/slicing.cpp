#include "onnxconv/internal/slicing.hpp"

#include <algorithm>

#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {
namespace {

int64_t from_the_front(int64_t axis, Value value) {
  return static_cast<int64_t>(normalize_axis(axis, static_cast<size_t>(value.rank().value_or(0))));
}

std::optional<Stretch> of_slice(const Node& slice) {
  const Value whole = slice.input(0);
  const std::optional<Int64s> starts = slice.attribute_or_input("starts", 1, 10).ints();
  const std::optional<Int64s> axes = slice.attribute_or_input("axes", 3, 10).ints();
  if (!starts || !axes || axes->size() != 1 || (slice.input(4) && slice.input(4).number() != 1)) {
    return std::nullopt;
  }
  const int64_t axis = from_the_front(axes->front(), whole);
  if (starts->front() >= 0) return Stretch{whole, axis, starts->front()};
  const std::optional<int64_t> length = whole.dim(axis).constant();
  if (!length) return std::nullopt;
  return Stretch{whole, axis, std::max<int64_t>(*length + starts->front(), 0)};
}

std::optional<Stretch> of_split(const Node& split, Value part) {
  const int64_t axis = from_the_front(split.get<int64_t>("axis", 0), split.input(0));
  Dim start = 0;
  for (size_t i = 0; split.output(i) != part; ++i) {
    if (!split.output(i)) return std::nullopt;
    start = start + split.output(i).dim(axis);
  }
  return Stretch{split.input(0), axis, start};
}

}  // namespace

std::optional<Stretch> Stretch::of(Value part) {
  const Node node = part.producer();
  if (!node.input(0).rank()) return std::nullopt;
  if (node.is("Slice")) return of_slice(node);
  return node.is("Split") ? of_split(node, part) : std::nullopt;
}

std::optional<Columns> Columns::of(Value part) {
  const std::optional<Stretch> run = Stretch::of(part);
  if (!run || run->axis + 1 != run->whole.rank() || !run->whole.dim(-1).constant()) {
    return std::nullopt;
  }
  const std::optional<int64_t> start = run->start.constant();
  const int64_t width = part.dim(-1).constant().value_or(0);
  return start && width > 0 ? std::optional(Columns{run->whole, *start, width}) : std::nullopt;
}

}  // namespace onnxconv::sdk
