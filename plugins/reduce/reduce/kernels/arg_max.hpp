// The positions of the largest and the smallest elements along an axis. A NaN counts as both.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/reduce_lines.hpp"

namespace onnxconv {

struct ArgMaxOptions {
  int64_t axis = 0;
  bool keep_dims = true;
  /// Among equals, takes the last in place of the first.
  bool last = false;
};

namespace reducers {

/// For one value of `outer`, finds each line's extreme, which is known to be there.
template <class T>
void locate(const T* x, const T* extremes, const Lines& lines, bool last, int64_t* positions) {
  const auto matches = [](T element, T extreme) { return element == extreme || is_nan(element); };
  if (lines.inner == 1) {
    int64_t k = last ? lines.length - 1 : 0;
    while (!matches(x[k], *extremes)) {
      k += last ? -1 : 1;
    }
    *positions = k;
    return;
  }
  const int64_t inner = lines.inner;
  for (int64_t n = 0; n < lines.length; ++n) {
    const int64_t k = last ? n : lines.length - 1 - n;
    for (int64_t i = 0; i < inner; ++i) {
      positions[i] = matches(x[k * inner + i], extremes[i]) ? k : positions[i];
    }
  }
}

template <class Reducer, class T>
Tensor<int64_t> arg_extreme(Context& ctx, const View<T>& x, const ArgMaxOptions& options) {
  const int axis = normalize_axis(options.axis, x.rank());
  const Lines lines = Lines::along(x.shape(), axis);
  Shape shape = x.shape().slice(0, axis);
  if (options.keep_dims) shape.push_back(1);
  shape.append(x.shape().begin() + axis + 1, x.shape().end());
  Tensor<int64_t> result = ctx.filled<int64_t>(shape, 0);
  if (result.size() == 0) return result;
  if (lines.length == 0)
    fail("axis ", axis_in_model(axis), " of ", x.shape(), " has no element to choose");

  const Tensor<T> extremes = reduce_lines<Reducer>(ctx, x.data(), lines);
  const int64_t size = lines.length * lines.inner;
  ctx.parallel_for(lines.outer, 0.3 * static_cast<double>(size), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      locate(x.data() + i * size, extremes.data() + i * lines.inner, lines, options.last,
             result.data() + i * lines.inner);
    }
  });
  return result;
}

}  // namespace reducers

template <class T>
Tensor<int64_t> arg_max(Context& ctx, View<T> x, const ArgMaxOptions& options = {}) {
  return reducers::arg_extreme<reducers::Max>(ctx, convert<Compute<T>>(ctx, x), options);
}

template <class T>
Tensor<int64_t> arg_min(Context& ctx, View<T> x, const ArgMaxOptions& options = {}) {
  return reducers::arg_extreme<reducers::Min>(ctx, convert<Compute<T>>(ctx, x), options);
}

}  // namespace onnxconv
