// Writes new entries into a cache of fixed length, in place if nothing else refers to it.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct TensorScatterOptions {
  int64_t axis = -2;
  /// Whether writing goes on at the start once it reaches the end.
  bool circular = false;
};

/// `starts` holds the first position for each sample of the batch, or is absent for 0.
template <class T>
Tensor<T> tensor_scatter(Context& ctx, View<T> cache, View<T> update, View<int64_t> starts,
                         TensorScatterOptions options = {}) {
  const int axis = normalize_axis(options.axis, cache.rank());
  const int64_t capacity = cache.dim(axis);
  const int64_t length = update.dim(axis);
  Shape expected = cache.shape();
  expected[axis] = length;
  if (axis == 0 || update.shape() != expected || length > capacity) {
    fail("cannot write ", update.shape(), " into ", cache.shape(), " along axis ", axis);
  }
  if (starts.present() && starts.size() != cache.dim(0)) {
    fail("there are ", starts.size(), " write indices for a batch of ", cache.dim(0));
  }
  Tensor<T> result = ctx.writable(std::move(cache));
  if (update.size() == 0) return result;

  const int64_t run = expected.product(axis + 1);
  const int64_t rows_per_sample = expected.product(1, axis);
  for (int64_t row = 0; row < expected.product(0, axis); ++row) {
    int64_t start = starts.present() ? starts[row / rows_per_sample] : 0;
    if (options.circular) {
      start = (start % capacity + capacity) % capacity;
    } else if (start < 0 || start > capacity - length) {
      fail("cannot write ", length, " entries at ", start, " in a cache of ", capacity);
    }
    const int64_t before_end = min_dim(length, capacity - start);
    const T* source = update.data() + row * length * run;
    T* target = result.data() + row * capacity * run;
    std::copy_n(source, before_end * run, target + start * run);
    std::copy_n(source + before_end * run, (length - before_end) * run, target);
  }
  return result;
}

}  // namespace onnxconv
