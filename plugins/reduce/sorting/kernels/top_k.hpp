// The largest or the smallest elements along an axis, in order, and their positions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "onnxconv/kernels/element_order.hpp"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv {

struct TopKOptions {
  int64_t k = 1;
  int64_t axis = -1;
  bool largest = true;
};

namespace sorting {

template <class T>
struct Candidate {
  Compute<T> value;
  int64_t index;
};

/// Leaves the best `k` elements of a line, in order, at the front of `pool`, which holds `room`
/// candidates: more than `k`, or the whole line. Once the pool has been cut down to the best so
/// far, most elements fail a single comparison with the worst of those.
template <bool Largest, class T>
void select_best(const T* x, const Lines& lines, int64_t k, Candidate<T>* pool, int64_t room) {
  const auto beats = [](Compute<T> a, Compute<T> b) {
    return Largest ? precedes(b, a) : precedes(a, b);
  };
  const auto better = [&](const Candidate<T>& a, const Candidate<T>& b) {
    return beats(a.value, b.value) || (!beats(b.value, a.value) && a.index < b.index);
  };
  const int64_t length = lines.length;
  const int64_t step = lines.inner;
  int64_t i = 0;
  for (; i < room; ++i) {
    pool[i] = {x[i * step], i};
  }
  std::nth_element(pool, pool + k - 1, pool + room, better);
  while (i < length) {
    const Compute<T> worst = pool[k - 1].value;
    int64_t count = k;
    for (; i < length && count < room; ++i) {
      if (beats(x[i * step], worst)) pool[count++] = {x[i * step], i};
    }
    std::nth_element(pool, pool + k - 1, pool + count, better);
  }
  std::sort(pool, pool + k, better);
}

}  // namespace sorting

/// Equal elements keep their order, and a NaN is larger than any number.
template <class T>
std::tuple<Tensor<T>, Tensor<int64_t>> top_k(Context& ctx, View<T> x, const TopKOptions& options) {
  const int axis = normalize_axis(options.axis, x.rank());
  const Lines lines = Lines::along(x.shape(), axis);
  const int64_t k = options.k;
  if (k < 0 || k > lines.length) fail("cannot take the top ", k, " of ", lines.length, " elements");
  Shape shape = x.shape();
  shape[axis] = k;
  const Tensor<T> values = ctx.allocate<T>(shape);
  const Tensor<int64_t> indices = ctx.allocate<int64_t>(shape);
  if (values.size() == 0) return {values, indices};

  const int64_t room = min_dim(2 * k + 16, lines.length);
  const auto pools = ctx.allocate<sorting::Candidate<T>>({ctx.threads(), room});
  const auto select =
      options.largest ? sorting::select_best<true, T> : sorting::select_best<false, T>;
  const Lines results = Lines::along(shape, axis);
  const auto cost = static_cast<double>(lines.length + 30 * room);
  ctx.parallel_for(lines.count(), cost, [&](int64_t begin, int64_t end, int thread) {
    sorting::Candidate<T>* pool = pools.data() + thread * room;
    for (int64_t line = begin; line < end; ++line) {
      select(x.data() + lines.start(line), lines, k, pool, room);
      for (int64_t i = 0, at = results.start(line); i < k; ++i, at += results.inner) {
        values[at] = static_cast<T>(pool[i].value);
        indices[at] = pool[i].index;
      }
    }
  });
  return {values, indices};
}

}  // namespace onnxconv
