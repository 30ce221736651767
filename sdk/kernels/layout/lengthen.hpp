// Makes room at the end of an axis, as a cache of keys or values needs for each new token.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

/// Puts each row of x at the start of the longer one in `result`, which may start where x does.
template <class T>
void spread_rows(Context& ctx, const View<T>& x, const Tensor<T>& result, int axis) {
  if (x.size() == 0 || (result.size() == x.size() && result.data() == x.data())) return;
  const int64_t rows = x.shape().product(0, axis);
  const int64_t from_length = x.size() / rows;
  const int64_t to_length = result.size() / rows;
  const auto move = [&](int64_t row, int64_t first, int64_t count) {
    std::memmove(&result[row * to_length + first], &x[row * from_length + first],
                 static_cast<size_t>(count) * sizeof(T));
  };
  const double cost = 0.04 * static_cast<double>(sizeof(T)) * static_cast<double>(from_length);
  if (result.data() != x.data()) {
    ctx.parallel_for(rows, cost, [&](int64_t begin, int64_t end) {
      copy_runs(&x[begin * from_length], from_length, &result[begin * to_length], to_length,
                end - begin, from_length);
    });
    return;
  }
  // Each row lands on the start of the next. Where that is a small part, it is set aside, and the
  // rest of the rows can move at the same time.
  const int64_t reach = (rows - 1) * (to_length - from_length);
  if (ctx.threads() == 1 || 8 * reach > from_length) {
    for (int64_t row = rows - 1; row > 0; --row) {
      move(row, 0, from_length);
    }
    return;
  }
  const Tensor<T> starts = ctx.allocate<T>({rows, reach});
  for (int64_t row = 1; row < rows; ++row) {
    std::copy_n(&x[row * from_length], reach, starts.data() + row * reach);
  }
  ctx.parallel_for(rows - 1, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin + 1; row <= end; ++row) {
      move(row, reach, from_length - reach);
    }
  });
  for (int64_t row = 1; row < rows; ++row) {
    std::copy_n(starts.data() + row * reach, reach, &result[row * to_length]);
  }
}

/// x with `added` more entries along an axis, which are not yet set. A tensor that is moved in
/// keeps its memory while that has room, and only shifts its rows.
template <class T>
Tensor<T> lengthen(Context& ctx, View<T> x, int axis, int64_t added) {
  Shape shape = x.shape();
  shape[axis] += added;
  Tensor<T> result = ctx.grow(x, shape);
  spread_rows(ctx, x, result, axis);
  return result;
}

/// The shape of two tensors that are joined along an axis.
inline Shape joined_shape(const Shape& past, const Shape& fresh, int axis) {
  Shape shape = past;
  if (fresh.size() == past.size()) shape[axis] = fresh[axis];
  if (fresh != shape) fail("cannot concat ", past, " with ", fresh);
  shape[axis] += past[axis];
  return shape;
}

/// Fills `result` with `past` and then `fresh`.
template <class T>
void join_into(Context& ctx, const View<T>& past, const View<T>& fresh, const Tensor<T>& result,
               int axis) {
  spread_rows(ctx, past, result, axis);
  const int64_t run = fresh.shape().product(axis);
  const int64_t length = result.shape().product(axis);
  if (fresh.size() == 0) return;
  copy_runs(fresh.data(), run, &result[length - run], length, fresh.size() / run, run);
}

struct AppendOptions {
  int64_t axis = 0;
};

/// Concat of two tensors. If `past` is moved in, it mostly grows in place.
template <class T>
Tensor<T> append(Context& ctx, View<T> past, View<T> fresh, AppendOptions options) {
  const int axis = normalize_axis(options.axis, past.rank());
  Tensor<T> result = ctx.grow(past, joined_shape(past.shape(), fresh.shape(), axis));
  join_into(ctx, past, fresh, result, axis);
  return result;
}

}  // namespace onnxconv
