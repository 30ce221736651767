// Reduces the middle axis of [outer, length, inner]. Every reduction is one or more such passes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv::reducers {

/// The vectorised form of reduce_lines. It exists for each reducer of reducers.hpp.
template <class Reducer>
Tensor<float> reduce_float_lines(Context& ctx, const float* x, const Lines& lines);

/// Reduces numbers that lie side by side.
template <class Reducer, class T>
T reduce_numbers(const T* x, int64_t count) {
  T total = Reducer::template start<T>;
  // The compiler vectorises one running total of integers, but may not reorder that of floats.
  if constexpr (std::is_same_v<T, double>) {
    using Merge = typename Reducer::Merge;
    constexpr int64_t lanes = simd::lane_count<T>;
    const Doubles start = simd::repeat_in_lanes(total);
    std::array totals{start, start, start, start};
    const bool is_long = count >= 4 * lanes;
    for (; count >= 4 * lanes; count -= 4 * lanes, x += 4 * lanes) {
#pragma GCC unroll 4
      for (size_t i = 0; i < totals.size(); ++i) {
        totals[i] = Reducer::step(totals[i], simd::load_lanes(x + i * lanes));
      }
    }
    if (is_long) {
      const Doubles all =
          Merge::step(Merge::step(totals[0], totals[1]), Merge::step(totals[2], totals[3]));
      for (int64_t i = 0; i < lanes; ++i) {
        total = Merge::step(total, all[i]);
      }
    }
  }
  for (int64_t i = 0; i < count; ++i) {
    total = Reducer::step(total, x[i]);
  }
  return total;
}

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
        if (lines.inner == 1) {
          *totals = reduce_numbers<Reducer>(x + outer * lines.length, lines.length);
          continue;
        }
        for (int64_t k = 0; k < lines.length; ++k) {
          const T* row = x + (outer * lines.length + k) * lines.inner;
          std::transform(totals, totals + lines.inner, row, totals,
                         [](T total, T next) { return Reducer::step(total, next); });
        }
      }
    });
    return result;
  }
}

}  // namespace onnxconv::reducers
