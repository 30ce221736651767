// Finds the elements that are not zero.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

// onnxconv-names: non_zero() -> found
/// One row for each axis, and one column of coordinates for each element that is not zero or "".
template <class T>
Tensor<int64_t> non_zero(Context& ctx, View<T> input) {
  const auto is_set = [](const Compute<T>& element) { return element != Compute<T>{}; };
  const int64_t count = std::count_if(input.begin(), input.end(), is_set);
  Tensor<int64_t> result = ctx.allocate<int64_t>({input.rank(), count});
  const Shape& shape = input.shape();
  if (result.size() == 0) return result;
  const int last = shape.size() - 1;
  const int64_t length = shape.back();
  int64_t* const places = result.data() + last * count;
  for (int64_t row = 0, end = 0; end < count; ++row) {
    const T* const line = input.data() + row * length;
    const int64_t begin = end;
    // Each place is written, and stays if its element is set. A branch would be hard to predict.
    for (int64_t i = 0; i < length && end < count; ++i) {
      places[end] = i;
      end += is_set(line[i]) ? 1 : 0;
    }
    for (int64_t axis = last - 1, rest = row; axis >= 0 && begin < end; rest /= shape[axis--]) {
      std::fill_n(result.data() + axis * count + begin, end - begin, rest % shape[axis]);
    }
  }
  return result;
}

}  // namespace onnxconv
