// The form is x * cos + concat(-x[half:], x[:half]) * sin, for x of [batch, heads, length, size].
// The pairs may also be neighbours, and may then be turned apart and joined afterwards.
#include "recognize.hpp"

#include <cmath>
#include <optional>

#include "neighbours.hpp"
#include "onnxconv/internal/operands.hpp"
#include "onnxconv/internal/reshaping.hpp"
#include "onnxconv/internal/slicing.hpp"

using namespace onnxconv::sdk;

namespace {

const Int64s swap_heads_and_length{0, 2, 1, 3};

bool is_head_axis(int64_t axis) { return axis == 3 || axis == -1; }

// The tensor of which `part` is the first or the second half along the last axis.
Value whole_of(Value part, int64_t half) {
  const std::optional<Columns> run = Columns::of(part);
  const bool fits = run && run->whole.rank() == 4 && run->whole.dim(3) == 2 * run->width &&
                    run->start == half * run->width;
  return fits ? run->whole : Value();
}

// x, from concat(-x[half:], x[:half]).
Value before_quarter_turn(Value turned) {
  const Node concat = turned.producer();
  if (!concat.is("Concat") || concat.inputs().size() != 2 ||
      !is_head_axis(concat.get<int64_t>("axis", 1)))
    return {};
  const Node negation = concat.input(0).producer();
  const Value whole = whole_of(concat.input(1), 0);
  return negation.is("Neg") && whole_of(negation.input(0), 1) == whole ? whole : Value();
}

// Whether `x` has the elements of `source` in the shape of `like`.
bool is_reshaped(Value x, Value source, Value like) {
  return source && before_reshapes(x) == source && x.rank() == 4 && x.shape() == like.shape();
}

// Whether `turned` is x with each pair (a, b) made (-b, a).
bool turns_neighbours(Value turned, Value x) {
  const auto parts = alternating_in(turned);
  if (!parts) return false;
  const Node negation = parts->front().producer();
  return negation.is("Neg") &&
         is_reshaped(x, source_of_pairs(parts->back(), negation.input(0)), turned);
}

struct Form {
  bool interleaved;
  bool wide;  // the tables have a column for each element
};

// A table's dims as [batch, heads, length, size], if it broadcasts to those of x.
MaybeDims table_dims(Value table, Value x, Form form) {
  const MaybeDims dims = table.shape();
  if (!dims || dims->empty() || dims->size() > 4 || table.dim(-1) * (form.wide ? 1 : 2) != x.dim(3))
    return std::nullopt;
  Dims padded = join(Dims(4 - dims->size(), 1), *dims);
  for (int axis = 0; axis < 3; ++axis) {
    if (padded[axis] != 1 && padded[axis] != x.dim(axis)) return std::nullopt;
  }
  return padded;
}

void replace_by_rotation(Rewriter& node, Value x, Value cosines, Value sines, Form form) {
  const MaybeDims table = table_dims(cosines, x, form);
  if (!table || table != table_dims(sines, x, form) || x.element() != Element::float32) return;
  const Dims& dims = *table;
  // A table that varies along the second axis shows that the heads come after the length.
  const bool heads_first = dims[1] == 1;
  const std::optional<int64_t> heads = x.dim(2).constant();
  if (!heads_first && (dims[2] != 1 || heads.value_or(0) < 1)) return;
  const Dims rows{dims[0], dims[heads_first ? 2 : 1], dims[3]};
  Values inputs{x, reshape(node, cosines, rows), reshape(node, sines, rows)};
  Attributes attributes{{"interleaved", int{form.interleaved}}, {wide_attribute, int{form.wide}}};
  if (heads_first) return node.replace(node.add("RotaryEmbedding", inputs, attributes));
  attributes.emplace_back("num_heads", heads.value_or(0));
  inputs[0] = reshape(node, x, {x.dim(0), x.dim(1), x.dim(2) * x.dim(3)});
  node.replace(reshape(node, node.add("RotaryEmbedding", inputs, attributes), x.shape().value()));
}

void recognize(Rewriter& node) {
  if (node.output().is_exact()) return;
  for (size_t side = 0; side < 2; ++side) {
    const Value across = node.input(side);
    const Value along = node.input(1 - side);
    for (const Value turned : across.producer().inputs()) {
      for (const Value x : along.producer().inputs()) {
        const bool halves = before_quarter_turn(turned) == x;
        const Value cosines = factor_beside(along, x);
        const Value sines = factor_beside(across, turned);
        if (cosines && sines && (halves || turns_neighbours(turned, x)))
          return replace_by_rotation(node, x, cosines, sines, {!halves, true});
      }
    }
  }
}

// (even * cos - odd * sin, even * sin + odd * cos), joined again.
void recognize_joined(Rewriter& node) {
  const Value result = node.output();
  const auto parts = result.is_exact() ? std::nullopt : alternating_in(result);
  if (!parts || !parts->front().producer().is("Sub") || !parts->back().producer().is("Add")) return;
  const Node first = parts->front().producer();
  const Node second = parts->back().producer();
  const Dims half{result.dim(0), result.dim(1), result.dim(2), floor_div(result.dim(3), 2)};
  for (const Value even : first.input(0).producer().inputs()) {
    for (const Value odd : first.input(1).producer().inputs()) {
      const Value source = source_of_pairs(even, odd);
      const Value cosines = factor_beside(first.input(0), even);
      const Value sines = factor_beside(first.input(1), odd);
      const auto adds = [&](size_t side) {
        return factor_beside(second.input(side), even) == sines &&
               factor_beside(second.input(1 - side), odd) == cosines;
      };
      if (source && cosines && sines && even.shape() == half && odd.shape() == half &&
          (adds(0) || adds(1))) {
        const Value x = reshape(node, source, result.shape().value());
        return replace_by_rotation(node, x, cosines, sines, {true, false});
      }
    }
  }
}

// Turns a projection before its heads are split off, so that attention can absorb the split.
void rotate_before_transposing(Rewriter& node) {
  const Node transpose = node.input(0).producer();
  if (!transpose.is("Transpose") || transpose.find<Int64s>("perm") != swap_heads_and_length) return;
  const Value split = transpose.input(0);
  const MaybeDims dims = split.shape();
  const int64_t heads = split.dim(2).constant().value_or(0);
  if (!dims || heads < 1 || !node.input(0).has_one_user()) return;
  Values inputs = node.inputs();
  inputs[0] = reshape(node, split, {split.dim(0), split.dim(1), split.dim(2) * split.dim(3)});
  const Value turned = node.copy(node, inputs, {{"num_heads", heads}}).front();
  node.replace(node.copy(transpose, {reshape(node, turned, *dims)}).front());
}

}  // namespace

Entries rotary_rewrites() {
  return {rewrite("recognize_rotary", stage::recognize_parts, "Add", recognize),
          rewrite("recognize_rotary", stage::recognize_parts, "Reshape", recognize_joined),
          rewrite("rotate_before_transposing", stage::recognize_parts, "RotaryEmbedding",
                  rotate_before_transposing)};
}
