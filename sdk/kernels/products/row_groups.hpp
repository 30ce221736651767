// Products in which each row picks its matrices, as tokens pick their experts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// One group's part of a tensor whose first axis counts the groups. Absent stays absent.
template <class T>
View<T> part_of_group(const View<T>& all, int64_t group) {
  if (!all.present()) return all;
  const Shape shape = all.shape().slice(1, all.rank());
  return all.part(group * shape.product(), shape);
}

/// For x [rows, inputs] and indices [rows, picks], gives [rows, picks, outputs]. `product(group,
/// rows)` gives the results of the rows that picked a group, so each matrix is read once.
template <class T, class Index, class Multiply>
Tensor<T> multiply_by_groups(Context& ctx, const View<T>& x, const View<Index>& indices,
                             int64_t groups, int64_t outputs, const Multiply& product) {
  if (x.rank() != 2 || indices.rank() != 2 || indices.dim(0) != x.dim(0)) {
    fail("indices of shape ", indices.shape(), " do not suit rows of shape ", x.shape());
  }
  const int64_t inputs = x.dim(1);
  const int64_t picks = indices.dim(1);
  // A counting sort: each group's picks end where those of the next start.
  const Tensor<int64_t> ends = ctx.filled<int64_t>({groups + 1}, 0);
  for (const Index group : indices) {
    if (group < 0 || group >= groups)
      fail("there are ", groups, " groups, and none is number ", group);
    ++ends[group + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const Tensor<int64_t> order = ctx.allocate<int64_t>({indices.size()});
  for (int64_t i = 0; i < indices.size(); ++i) {
    order[ends[indices[i]]++] = i;
  }
  Tensor<T> result = ctx.allocate<T>({x.dim(0), picks, outputs});
  for (int64_t group = 0, first = 0; group < groups; first = ends[group++]) {
    const int64_t count = ends[group] - first;
    if (count == 0) continue;
    const Tensor<T> rows = ctx.allocate<T>({count, inputs});
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(x.data() + order[first + i] / picks * inputs, inputs, rows.data() + i * inputs);
    }
    const View<T> y = product(group, rows);
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(y.data() + i * outputs, outputs, result.data() + order[first + i] * outputs);
    }
  }
  return result;
}

}  // namespace onnxconv
