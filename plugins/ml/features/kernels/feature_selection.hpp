// Picking features, and joining them.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// The given entries of the last axis. A vector counts as one row.
template <class T>
Tensor<T> select_features(Context& ctx, View<T> x, View<int64_t> indices) {
  const int64_t features = x.dim(-1);
  for (const int64_t index : indices) {
    if (index < 0 || index >= features) fail("there is no feature ", index, " in ", x.shape());
  }
  Shape shape = x.rank() == 1 ? Shape{1, 0} : x.shape();
  shape.back() = indices.size();
  Tensor<T> y = ctx.allocate<T>(shape);
  T* target = y.data();
  for (int64_t start = 0; start < x.size(); start += features) {
    for (const int64_t index : indices) {
      *target++ = x[start + index];
    }
  }
  return y;
}

template <class T>
struct FeatureBlock {
  View<T> rows;
  /// The rows are cut, or padded with zeros, to this many features.
  int64_t width;
};

/// Joins the rows of several tensors. A vector counts as one row.
template <class T>
Tensor<float> join_features(Context& ctx, std::initializer_list<FeatureBlock<T>> blocks) {
  const auto count_rows = [](const View<T>& x) { return x.rank() < 2 ? 1 : x.dim(0); };
  const int64_t rows = count_rows(blocks.begin()->rows);
  int64_t width = 0;
  for (const FeatureBlock<T>& block : blocks) {
    if (count_rows(block.rows) != rows)
      fail("cannot join ", block.rows.shape(), " to ", rows, " rows");
    width += block.width;
  }
  Tensor<float> y = ctx.filled<float>({rows, width}, 0);
  for (int64_t row = 0; row < rows; ++row) {
    float* target = y.data() + row * width;
    for (const FeatureBlock<T>& block : blocks) {
      const int64_t given = block.rows.size() / rows;
      std::copy_n(block.rows.data() + row * given, std::min(given, block.width), target);
      target += block.width;
    }
  }
  return y;
}

}  // namespace onnxconv
