// Rotates the entries of some axes.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

// onnxconv-names: roll() -> rolled
/// On each axis, the entries from its start on come first, and then those before it. A start may
/// count from the end, and is clamped like that of a slice.
template <class T>
View<T> roll(Context& ctx, View<T> input, const Shape& starts) {
  if (starts.size() != input.rank()) fail("cannot roll ", input.shape(), " by ", starts);
  const Shape& shape = input.shape();
  Shape first;
  int last = -1;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t start = starts[axis] < 0 ? starts[axis] + shape[axis] : starts[axis];
    first.push_back(start < 0 || start >= shape[axis] ? 0 : start);
    if (first[axis] != 0) last = axis;
  }
  if (last < 0 || input.size() == 0) return input;

  Tensor<T> result = ctx.allocate<T>(shape);
  const Shape strides = dense_strides(shape);
  const int64_t length = shape.product(last);
  const double cost = 20 + 0.1 * static_cast<double>(length);
  ctx.parallel_for(shape.product(0, last), cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* source = input.data();
      for (int64_t axis = last - 1, rest = row; axis >= 0; rest /= shape[axis--]) {
        source += (rest + first[axis]) % shape[axis] * strides[axis];
      }
      std::rotate_copy(source, source + first[last] * strides[last], source + length,
                       result.data() + row * length);
    }
  });
  return result;
}

}  // namespace onnxconv
