// Picks entries along an axis. An index may count from the end.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct GatherOptions {
  int64_t axis = 0;
};

/// The shape of `indices` takes the place of the axis.
template <class T, class Index>
Tensor<T> gather(Context& ctx, View<T> data, View<Index> indices, GatherOptions options = {}) {
  const int axis = normalize_axis(options.axis, data.rank());
  const int64_t length = data.dim(axis);
  for (const Index index : indices) {
    normalize_index(index, length);
  }
  Shape shape = data.shape().slice(0, axis);
  shape.append(indices.shape().begin(), indices.shape().end());
  shape.append(data.shape().begin() + axis + 1, data.shape().end());
  Tensor<T> result = ctx.allocate<T>(shape);
  if (result.size() == 0) return result;

  const int64_t run = data.shape().product(axis + 1);
  const double cost = 1 + 0.1 * static_cast<double>(run);
  ctx.parallel_for(result.size() / run, cost, [&](int64_t begin, int64_t end) {
    const T* block = data.data() + begin / indices.size() * length * run;
    for (int64_t entry = begin, i = begin % indices.size(); entry < end; ++entry) {
      const int64_t index = indices[i] < 0 ? indices[i] + length : indices[i];
      if (run == 1) {
        result[entry] = block[index];
      } else {
        std::copy_n(block + index * run, run, result.data() + entry * run);
      }
      if (++i < indices.size()) continue;
      i = 0;
      block += length * run;
    }
  });
  return result;
}

/// One index drops the axis. The result is a view if its elements lie together.
template <class T>
View<T> gather(Context& ctx, View<T> data, int64_t index, GatherOptions options = {}) {
  const int axis = normalize_axis(options.axis, data.rank());
  if (data.shape().product(0, axis) != 1) {
    return gather(ctx, data, View<int64_t>(&index, {}), options);
  }
  Shape shape = data.shape().slice(0, axis);
  shape.append(data.shape().begin() + axis + 1, data.shape().end());
  return data.part(normalize_index(index, data.dim(axis)) * shape.product(), shape);
}

}  // namespace onnxconv
