#include "rewrites.hpp"

#include <algorithm>

#include "onnxconv/internal/permutation.hpp"

using namespace onnxconv::sdk;

namespace {

// The first Transpose stays if others use it, and there are still no more than before.
void merge_transposes(Rewriter& node) {
  const Node first = node.input(0).producer();
  const std::optional<Int64s> inner = permutation_of(first);
  const std::optional<Int64s> outer = permutation_of(node);
  if (!inner || !outer) return;
  const Int64s both = permuted(*inner, *outer);
  if (std::is_sorted(both.begin(), both.end())) return node.replace(first.input(0));
  node.replace(node.add("Transpose", {first.input(0)}, {{"perm", both}}));
}

bool lets_transposes_pass(Node node) {
  return node.has(trait::follows_layout) || takes_any_layout(node);
}

// Whether a Transpose of these values could sink on to one that undoes it. If not, moving it gains
// nothing, and may turn a view into a copy.
bool leads_to_inverse(Values values, const Int64s& permutation) {
  constexpr size_t max_visited = 64;
  const Int64s inverse = inverse_permutation(permutation);
  for (size_t i = 0; i < values.size() && i < max_visited; ++i) {
    for (const Node user : values[i].users()) {
      if (permutation_of(user) == inverse) return true;
      if (!lets_transposes_pass(user)) continue;
      for (const Value output : user.outputs()) {
        if (std::find(values.begin(), values.end(), output) == values.end())
          values.push_back(output);
      }
    }
  }
  return false;
}

// Where an axis of a Transpose's output lies in its input.
int64_t axis_before(int64_t axis, const Int64s& permutation) {
  return permutation[normalize_axis(axis, permutation.size())];
}

// The same for a list of axes, which by default are the first `count`.
std::optional<Int64s> axes_before(Value axes, Dim count, const Int64s& permutation) {
  std::optional<Int64s> list = axes_or_first(axes, count);
  if (!list) return std::nullopt;
  for (int64_t& axis : *list) {
    axis = axis_before(axis, permutation);
  }
  return list;
}

// Each of these does to `source` what the node does to its transpose, or gives nothing.

Values split_before(Rewriter& node, Value source, const Int64s& permutation) {
  Values inputs = node.inputs();
  inputs[0] = source;
  return node.copy(node, inputs,
                   {{"axis", axis_before(node.get<int64_t>("axis", 0), permutation)}});
}

Values slice_before(Rewriter& node, Value source, const Int64s& permutation) {
  const Value starts = node.attribute_or_input("starts", 1, 10);
  const auto axes = axes_before(node.attribute_or_input("axes", 3, 10), starts.size(), permutation);
  if (!axes) return {};
  const Value ends = node.attribute_or_input("ends", 2, 10);
  return {node.add("Slice", {source, starts, ends, constant(*axes), node.input(4)})};
}

Values pad_before(Rewriter& node, Value source, const Int64s& permutation) {
  const auto axes = axes_before(node.input(3), std::ssize(permutation), permutation);
  const MaybeDims pads = node.attribute_or_input("pads", 1, 11).contents();
  if (!axes || !pads) return {};
  Dims moved(2 * permutation.size(), 0);
  for (size_t i = 0; i < axes->size(); ++i) {
    moved[(*axes)[i]] = pads->at(i);
    moved[(*axes)[i] + permutation.size()] = pads->at(i + axes->size());
  }
  if (node.opset() < 11) return node.copy(node, {source}, {{"pads", *constants(moved)}});
  return node.copy(node, {source, symbolic(moved), node.input(2)});
}

template <Values (*Before)(Rewriter&, Value, const Int64s&)>
void sink_transpose(Rewriter& node) {
  const Node transpose = node.input(0).producer();
  const std::optional<Int64s> permutation = permutation_of(transpose);
  if (!permutation || !leads_to_inverse(node.outputs(), *permutation)) return;
  const Values results = Before(node, transpose.input(0), *permutation);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) continue;
    node.replace(node.output(i), node.add("Transpose", {results[i]}, {{"perm", *permutation}}));
  }
}

// The Concat of the parts as they were, or would be, before a Transpose.
Value concat_before(Rewriter& node, const Int64s& permutation) {
  Values parts;
  for (const Value part : node.inputs()) {
    parts.push_back(
        permutation_of(part.producer()) == permutation
            ? part.producer().input(0)
            : node.add("Transpose", {part}, {{"perm", inverse_permutation(permutation)}}));
  }
  return node.add("Concat", parts,
                  {{"axis", axis_before(node.get<int64_t>("axis", 1), permutation)}});
}

void sink_through_concat(Rewriter& node) {
  const Values parts = node.inputs();
  const auto order_of = [](Value part) { return permutation_of(part.producer()); };
  const auto first = std::find_if(parts.begin(), parts.end(), order_of);
  if (first == parts.end()) return;
  const Int64s permutation = *order_of(*first);
  int transposed = 0;
  int freed = 0;
  int others = 0;
  for (const Value part : parts) {
    if (part.rank() != std::ssize(permutation)) return;
    const bool matches = order_of(part) == permutation;
    transposed += static_cast<int>(matches);
    freed += static_cast<int>(matches && part.has_one_user());
    others += static_cast<int>(!matches && !part.is_constant());
  }

  // With as many on either side, only a Transpose that goes at once keeps this from going back.
  const Node user = node.output().has_one_user() ? node.output().users().front() : Node();
  if (others <= transposed && permutation_of(user) == inverse_permutation(permutation)) {
    const Value joined = concat_before(node, permutation);
    note_layout(joined, permutation);
    return node.replace(user.output(), joined);
  }
  if (freed > others + 1 ||
      (others < transposed && leads_to_inverse(node.outputs(), permutation))) {
    node.replace(
        node.add("Transpose", {concat_before(node, permutation)}, {{"perm", permutation}}));
  }
}

}  // namespace

Entries transpose_rewrites() {
  return {rewrite("merge_transposes", stage::tidy, "Transpose", merge_transposes),
          rewrite("merge_transposes", stage::layout, "Transpose", merge_transposes),
          rewrite("sink_through_concat", stage::layout, "Concat", sink_through_concat),
          rewrite("sink_through_split", stage::layout, "Split", sink_transpose<split_before>),
          rewrite("sink_through_slice", stage::layout, "Slice", sink_transpose<slice_before>),
          rewrite("sink_through_pad", stage::layout, "Pad", sink_transpose<pad_before>)};
}
