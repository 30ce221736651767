// Marks the largest element along an axis.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/arg_max.hpp"
#include "onnxconv/kernels/softmax.hpp"

namespace onnxconv {

/// 1 for the first of the largest elements, and 0 for the others. A NaN counts as the largest.
template <class T>
Tensor<T> hardmax(Context& ctx, View<T> input, const SoftmaxOptions& options = {}) {
  const Lines lines = options.lines_of(input.shape());
  if (input.size() == 0) return ctx.reuse(input);
  const Tensor<int64_t> positions = ctx.allocate<int64_t>({lines.count()});
  reducers::locate_extremes<reducers::Max>(ctx, input, lines, false, positions.data());
  Tensor<T> result = ctx.filled<T>(input.shape(), 0);
  for (int64_t outer = 0; outer < lines.outer; ++outer) {
    for (int64_t i = 0; i < lines.inner; ++i) {
      result[(outer * lines.length + positions[outer * lines.inner + i]) * lines.inner + i] = 1;
    }
  }
  return result;
}

}  // namespace onnxconv
