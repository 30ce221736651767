// Finds the elements that are not zero.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// One row for each axis, and one column of coordinates for each element that is not zero or "".
template <class T>
Tensor<int64_t> non_zero(Context& ctx, View<T> input) {
  const auto is_set = [](const Compute<T>& element) { return element != Compute<T>{}; };
  const int64_t count = std::count_if(input.begin(), input.end(), is_set);
  Tensor<int64_t> result = ctx.allocate<int64_t>({input.rank(), count});
  const Shape& shape = input.shape();
  for (int64_t i = 0, column = 0; column < count; ++i) {
    if (!is_set(input[i])) continue;
    for (int64_t axis = shape.size() - 1, rest = i; axis >= 0; rest /= shape[axis--]) {
      result[axis * count + column] = rest % shape[axis];
    }
    ++column;
  }
  return result;
}

}  // namespace onnxconv
