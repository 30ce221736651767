// Joins tensors along an axis. A scalar counts as a vector of one element.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

struct ConcatOptions {
  int64_t axis = 0;
};

template <class T>
Tensor<T> concat_all(Context& ctx, std::span<const View<T>> parts, int64_t signed_axis) {
  if (parts.empty()) fail("concat needs at least one tensor");
  const auto shape_of = [](const View<T>& part) {
    return part.rank() == 0 ? Shape{1} : part.shape();
  };
  Shape shape = shape_of(parts.front());
  const int axis = normalize_axis(signed_axis, shape.size());
  shape[axis] = 0;
  for (const View<T>& part : parts) {
    const Shape found = shape_of(part);
    Shape expected = shape;
    if (found.size() == shape.size()) expected[axis] = found[axis];
    if (found != expected) fail("cannot concat ", parts.front().shape(), " with ", found);
    shape[axis] += found[axis];
  }
  Tensor<T> result = ctx.allocate<T>(shape);
  if (result.size() == 0) return result;
  const int64_t rows = shape.product(0, axis);
  const int64_t row_size = result.size() / rows;
  // Each part fills its share of a block of rows while that block is in the cache.
  const int64_t block = ceil_div(2048, row_size);
  ctx.parallel_for(rows, 0.1 * static_cast<double>(row_size), [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += block) {
      T* target = result.data() + begin * row_size;
      for (const View<T>& part : parts) {
        const int64_t run = part.size() / rows;
        copy_runs(part.data() + begin * run, run, target, row_size, std::min(block, end - begin),
                  run);
        target += run;
      }
    }
  });
  return result;
}

// onnxconv-names: concat() -> joined
template <class T>
Tensor<T> concat(Context& ctx, std::initializer_list<View<T>> parts, ConcatOptions options) {
  return concat_all(ctx, std::span(parts.begin(), parts.size()), options.axis);
}

}  // namespace onnxconv
