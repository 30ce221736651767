// Picks entries along an axis. An index may count from the end.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

struct GatherOptions {
  int64_t axis = 0;
};

namespace detail {

// The indices in [0, length). They are copied only if one counts from the end, or is no int64.
template <class Index>
View<int64_t> normalized_indices(Context& ctx, const View<Index>& indices, int64_t length) {
  if constexpr (std::is_same_v<Index, int64_t>) {
    uint64_t signs = 0;
    for (const int64_t index : indices) {
      signs |= wrapping(index) | (wrapping(length - 1) - wrapping(index));
    }
    if (signs >> 63 == 0) return indices;
  }
  Tensor<int64_t> result = ctx.allocate<int64_t>(indices.shape());
  std::transform(indices.begin(), indices.end(), result.begin(),
                 [length](Index index) { return normalize_index(index, length); });
  return result;
}

}  // namespace detail

// onnxconv-names: gather() -> gathered
/// The shape of `indices` takes the place of the axis.
template <class T, class Index>
Tensor<T> gather(Context& ctx, View<T> data, View<Index> indices, GatherOptions options = {}) {
  const int axis = normalize_axis(options.axis, data.rank());
  const int64_t length = data.dim(axis);
  const View<int64_t> picks = detail::normalized_indices(ctx, indices, length);
  Shape shape = data.shape().slice(0, axis);
  shape.append(indices.shape().begin(), indices.shape().end());
  shape.append(data.shape().begin() + axis + 1, data.shape().end());
  Tensor<T> result = ctx.allocate<T>(shape);
  if (result.size() == 0) return result;

  const int64_t run = data.shape().product(axis + 1);
  const int64_t count = picks.size();
  const int64_t blocks = result.size() / run / count;
  // A few short entries of a block would not repay a loop, so each goes through many blocks.
  if (count * run <= 16 && blocks > count) {
    ctx.parallel_for(blocks, static_cast<double>(count), [&](int64_t begin, int64_t end) {
      constexpr int64_t cached = 256;
      for (; begin < end; begin += cached) {
        for (int64_t i = 0; i < count; ++i) {
          copy_runs(data.data() + (begin * length + picks[i]) * run, length * run,
                    result.data() + (begin * count + i) * run, count * run,
                    std::min(cached, end - begin), run);
        }
      }
    });
    return result;
  }
  const double cost = 0.5 + 0.1 * static_cast<double>(run);
  ctx.parallel_for(blocks * count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin / count; begin < end; begin = ++block * count) {
      const std::span<const int64_t> part(picks.data() + (begin - block * count),
                                          picks.data() + std::min(count, end - block * count));
      copy_picked(data.data() + block * length * run, part, result.data() + begin * run, run);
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
