// Ensembles of decision trees: random forests and boosted trees.
#pragma once

#include <utility>

#include "onnxconv/kernels/scores.hpp"

namespace onnxconv {

/// How the votes for a target combine. A target without any gets 0.
enum class Aggregate : uint8_t { average, sum, min, max };

template <class T>
struct Forest {
  int64_t trees = 0;
  /// The bytes of a TreeNode<T> in each row. The roots come first.
  View<int32_t> nodes;
  /// The feature in each column from 1 on. For ~feature, the column holds its negative.
  View<int32_t> columns;
  /// The target of each vote, as ~target if another vote of the same leaf follows.
  View<int32_t> targets;
  View<T> votes;
  /// For each target, what is added at the end.
  View<T> base;
  Aggregate aggregate = Aggregate::sum;
};

namespace detail {

// Compiled for float and double.
template <class T>
Tensor<T> score_forest(Context& ctx, const View<T>& x, const Forest<T>& forest);

}  // namespace detail

/// The scores [rows, targets] of rows of features.
template <class T, class Input>
Tensor<T> tree_ensemble(Context& ctx, View<Input> x, const Forest<T>& forest) {
  return detail::score_forest(ctx, detail::feature_rows<T>(ctx, std::move(x)), forest);
}

}  // namespace onnxconv
