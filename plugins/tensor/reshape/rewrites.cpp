#include "rewrites.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "onnxconv/internal/reshaping.hpp"
#include "onnxconv/sdk/layout.hpp"

using namespace onnxconv::sdk;

namespace {

// Reshapes what came before this node's input instead.
void skip_producer(Rewriter& node) {
  const MaybeDims shape = new_shape(node);
  const Value origin = node.input(0).producer().input(0);
  if (!all_known(shape)) return;
  if (shape == origin.shape()) return node.replace(origin);
  const std::vector<Node> users = node.input(0).users();
  if (!std::all_of(users.begin(), users.end(), only_reshapes)) return;
  node.replace(node.add("Reshape", {origin, symbolic(*shape)}, {{"allowzero", 1}}));
}

void merge_reshapes(Rewriter& node) {
  if (only_reshapes(node) && only_reshapes(node.input(0).producer())) skip_producer(node);
}

// Whether it is a Transpose that moves only axes of size 1. A global pooling over channels-last
// data leaves one behind.
bool is_idle_transpose(const Node& node) {
  const std::optional<Int64s> permutation = permutation_of(node);
  if (!permutation) return false;
  Int64s moved;
  for (const int64_t axis : *permutation) {
    if (node.input(0).dim(axis) != 1) moved.push_back(axis);
  }
  return std::is_sorted(moved.begin(), moved.end());
}

void skip_idle_transpose(Rewriter& node) {
  if (only_reshapes(node) && is_idle_transpose(node.input(0).producer())) skip_producer(node);
}

// The permutation that moves the last axis to the place of the channels.
Int64s channels_first(size_t rank) {
  Int64s permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::rotate(permutation.begin() + 1, permutation.end() - 1, permutation.end());
  return permutation;
}

// Whether a reshape only regroups the axes after the channels. Of the batch, the channels and the
// rest, two that stay as they are settle the third.
bool regroups_positions(const Dims& from, const Dims& to) {
  if (from.size() < 3 || to.size() < 3) return false;
  const std::array kept{from[0] == to[0], from[1] == to[1],
                        product(slice(from, 2)) == product(slice(to, 2))};
  return std::count(kept.begin(), kept.end(), true) >= 2;
}

// An image with its channels last is already a sequence of tokens, and the other way round.
void pass_channels_last(Rewriter& node) {
  if (!only_reshapes(node)) return;
  const Value x = node.input(0);
  const MaybeDims shape = new_shape(node);
  if (!all_known(shape) || !x.has_one_user() || is_idle_transpose(x.producer()) ||
      !regroups_positions(x.shape().value_or(Dims()), *shape) ||
      permutation_of(x.producer()) != channels_first(x.shape()->size())) {
    return;
  }
  const Int64s permutation = channels_first(shape->size());
  const Int64s inverse = inverse_permutation(permutation);
  for (const Node user : node.output().users()) {
    const bool multiplies =
        user.is("MatMul") && user.input(0) != node.output() && shape->size() == 3;
    if (!multiplies && permutation_of(user) != inverse) return;
  }
  const Value regrouped = node.add(
      "Reshape", {x.producer().input(0), symbolic(permuted(*shape, inverse))}, {{"allowzero", 1}});
  node.replace(node.add("Transpose", {regrouped}, {{"perm", permutation}}));
}

}  // namespace

Entries reshape_rewrites() {
  return {rewrite("merge_reshapes", stage::tidy, any_op, merge_reshapes),
          rewrite("merge_reshapes", stage::layout, any_op, merge_reshapes),
          rewrite("skip_idle_transpose", stage::layout, any_op, skip_idle_transpose),
          rewrite("pass_channels_last", stage::layout, any_op, pass_channels_last)};
}
