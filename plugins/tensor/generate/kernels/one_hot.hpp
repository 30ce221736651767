// Class numbers as vectors with one marked entry.
#pragma once

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct OneHotOptions {
  int64_t axis = -1;
};

/// `values` holds the unmarked and the marked value. An index out of range marks nothing.
template <class Index, class Depth, class T>
Tensor<T> one_hot(Context& ctx, View<Index> indices, Depth classes, View<T> values,
                  OneHotOptions options = {}) {
  const auto limit = static_cast<double>(classes);
  if (!(limit >= 0 && limit < 0x1p48)) fail("the depth of one_hot is negative or too large");
  if (values.size() != 2) fail("one_hot needs 2 values, but their shape is ", values.shape());
  const auto depth = static_cast<int64_t>(limit);
  const int axis = normalize_axis(options.axis, indices.rank() + 1);
  Shape shape = indices.shape().slice(0, axis);
  shape.push_back(depth);
  shape.append(indices.shape().begin() + axis, indices.shape().end());

  Tensor<T> result = ctx.filled(shape, values[0]);
  const int64_t inner = indices.shape().product(axis);
  for (int64_t i = 0; i < indices.size(); ++i) {
    const auto number = static_cast<double>(indices[i]);
    if (!(number > static_cast<double>(-depth - 1) && number < static_cast<double>(depth)))
      continue;
    const auto index = static_cast<int64_t>(number);
    if (index >= depth) continue;
    result[(i / inner * depth + normalize_index(index, depth)) * inner + i % inner] = values[1];
  }
  return result;
}

}  // namespace onnxconv
