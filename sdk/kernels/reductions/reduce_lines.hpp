// Reduces the middle axis of [outer, length, inner]. Every reduction is one or more such passes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv::reducers {

/// The vectorised form of reduce_lines. It exists for each reducer of reducers.hpp.
template <class Reducer>
Tensor<float> reduce_float_lines(Context& ctx, const float* x, const Lines& lines);

/// The result has the shape [outer, inner].
template <class Reducer, class T>
Tensor<T> reduce_lines(Context& ctx, const T* x, const Lines& lines) {
  if constexpr (std::is_same_v<T, float>) {
    return reduce_float_lines<Reducer>(ctx, x, lines);
  } else {
    Tensor<T> result = ctx.filled<T>({lines.outer, lines.inner}, Reducer::template start<T>);
    const auto cost = static_cast<double>(lines.length * lines.inner);
    ctx.parallel_for(lines.outer, cost, [&](int64_t begin, int64_t end) {
      for (int64_t outer = begin; outer < end; ++outer) {
        T* totals = result.data() + outer * lines.inner;
        for (int64_t k = 0; k < lines.length; ++k) {
          const T* row = x + (outer * lines.length + k) * lines.inner;
          std::transform(totals, totals + lines.inner, row, totals, Reducer::template step<T>);
        }
      }
    });
    return result;
  }
}

}  // namespace onnxconv::reducers
