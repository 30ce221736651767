#include "in_order.hpp"

#include <algorithm>

#include "onnxconv/internal/reshaping.hpp"
#include "onnxconv/internal/scalars.hpp"

using namespace onnxconv::sdk;

namespace {

// Steps describe an integer tensor whose element (i, j, ...) is i * steps[0] + j * steps[1] + ...
// The step of an axis of size 1 is 0.

constexpr int max_depth = 8;

MaybeDims steps_of(Value indices, int depth = max_depth);

// The steps of an operand that broadcasts to `shape`. An axis that may or may not do so has none.
MaybeDims broadcast_steps(Value operand, const Dims& shape, int depth) {
  const MaybeDims steps = steps_of(operand, depth);
  if (!steps || steps->size() > shape.size()) return std::nullopt;
  const size_t added = shape.size() - steps->size();
  for (size_t axis = 0; axis < steps->size(); ++axis) {
    if ((*steps)[axis] != 0 && (*operand.shape())[axis] != shape[added + axis]) return std::nullopt;
  }
  return join(Dims(added, 0), *steps);
}

// The steps under a shape that differs only in axes of size 1.
MaybeDims reshaped_steps(Value operand, const Dims& shape, int depth) {
  const MaybeDims steps = steps_of(operand, depth);
  if (!steps) return std::nullopt;
  const Dims old_shape = *operand.shape();
  Dims result(shape.size(), 0);
  auto next = shape.begin();
  for (size_t axis = 0; axis < old_shape.size(); ++axis) {
    if (old_shape[axis] == 1) continue;
    next = std::find_if(next, shape.end(), [](Dim dim) { return dim != 1; });
    if (next == shape.end() || *next != old_shape[axis]) return std::nullopt;
    result[next++ - shape.begin()] = (*steps)[axis];
  }
  return result;
}

// a + b * factor, for a factor that is not negative: then no index counts from the end.
MaybeDims add_steps(MaybeDims a, const MaybeDims& b, Dim factor) {
  if (!a || !b || a->size() != b->size() || less(factor, 0) != 0) return std::nullopt;
  for (size_t axis = 0; axis < a->size(); ++axis) {
    (*a)[axis] = (*a)[axis] + (*b)[axis] * factor;
  }
  return a;
}

MaybeDims steps_of(Value indices, int depth) {
  const MaybeDims shape = indices.shape();
  const Node node = indices.producer();
  if (!shape || depth == 0) return std::nullopt;
  Dims zeros(shape->size(), 0);
  const auto operand = [&](size_t k) { return broadcast_steps(node.input(k), *shape, depth - 1); };
  if (known_item(indices) == 0) return zeros;
  if (node.is("Range") && known_item(node.input(0)) == 0) {
    return add_steps(zeros, Dims{1}, known_item(node.input(2)));
  }
  if (only_reshapes(node)) return reshaped_steps(node.input(0), *shape, depth - 1);
  if (node.is("Expand")) return operand(0);
  // Before opset 7, operands were aligned by an attribute.
  if (node.opset() < 7) return std::nullopt;
  if (node.is("Add")) return add_steps(operand(0), operand(1), 1);
  if (node.is("Mul")) return add_steps(zeros, operand(0), known_item(node.input(1)));
  return std::nullopt;
}

// Makes the node a Reshape if these steps over this shape count 0, 1, 2, ... through `entries`.
void reshape_if_in_order(Rewriter& node, const MaybeDims& steps, const Dims& shape, Dim entries) {
  if (!steps || product(shape) != entries) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && (*steps)[axis] != product(slice(shape, axis + 1))) return;
  }
  const Value target = symbolic(*node.output().shape());
  node.replace(node.add("Reshape", {node.input(0), target}, {{"allowzero", 1}}));
}

void gather_in_order(Rewriter& node) {
  const Value indices = node.input(1);
  if (!node.output().shape() || !indices.shape()) return;
  reshape_if_in_order(node, steps_of(indices), *indices.shape(),
                      node.input(0).dim(node.get<int64_t>("axis", 0)));
}

void gather_nd_in_order(Rewriter& node) {
  const Node concat = node.input(1).producer();
  if (!concat.is("Concat") || !node.output().shape() || node.get<int64_t>("batch_dims", 0) != 0 ||
      node.input(1).dim(-1) != std::ssize(concat.inputs())) {
    return;
  }
  const Dims data = slice(*node.input(0).shape(), 0, concat.inputs().size());
  Dims grid = *node.input(1).shape();
  grid.back() = 1;
  MaybeDims steps = Dims(grid.size(), 0);
  for (size_t k = 0; k < data.size(); ++k) {
    if (concat.input(k).shape() != grid) return;
    steps = add_steps(steps, steps_of(concat.input(k)), product(slice(data, k + 1)));
  }
  reshape_if_in_order(node, steps, grid, product(data));
}

}  // namespace

Entries in_order_rewrites() {
  return {rewrite("gather_in_order", stage::tidy, "Gather", gather_in_order),
          rewrite("gather_nd_in_order", stage::tidy, "GatherND", gather_nd_in_order)};
}
