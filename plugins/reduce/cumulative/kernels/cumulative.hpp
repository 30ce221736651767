// Running sums and products along an axis. Integers wrap on overflow.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/kernels/turned_lines.hpp"

namespace onnxconv {

struct CumulativeOptions {
  int64_t axis = 0;
  /// Each result leaves out its own element.
  bool exclusive = false;
  /// Runs from the end.
  bool reverse = false;
};

namespace reducers {

/// log(exp(total) + exp(x)), where neither power need fit.
struct LogAddExp {
  template <class T>
  static constexpr T start = -std::numeric_limits<T>::infinity();

  template <class T>
  static T step(T total, T x) {
    // Two equal infinities have no difference.
    const T gap = total == x ? 0 : std::abs(total - x);
    return std::max(total, x) + std::log1p(std::exp(-gap));
  }
};

/// Accumulates `length` rows of `width` elements that start `step` apart.
template <class Reducer, class T>
void accumulate_rows(const T* x, int64_t length, int64_t width, int64_t step, bool exclusive,
                     T* y) {
  if (width == 1) {
    // The total stays in a register.
    T total = Reducer::template start<T>;
    for (int64_t k = 0; k < length; ++k) {
      const T next = Reducer::step(total, x[k * step]);
      y[k * step] = exclusive ? total : next;
      total = next;
    }
    return;
  }
  if (exclusive) {
    std::fill_n(y, width, Reducer::template start<T>);
  } else {
    std::copy_n(x, width, y);
  }
  for (int64_t k = 1; k < length; ++k, y += step) {
    const T* row = x + (exclusive ? k - 1 : k) * step;
    std::transform(y, y + width, row, y + step, [](T a, T b) { return Reducer::step(a, b); });
  }
}

template <class Reducer, class T>
View<T> accumulate_lines(Context& ctx, const View<T>& input, const Lines& lines,
                         const CumulativeOptions& options) {
  const Tensor<T> result = ctx.allocate<T>(input.shape());
  const int64_t size = lines.length * lines.inner;
  const int64_t step = options.reverse ? -lines.inner : lines.inner;
  ctx.parallel_for(lines.outer, static_cast<double>(size), [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      const int64_t first = outer * size + (options.reverse ? size - lines.inner : 0);
      accumulate_rows<Reducer>(&input[first], lines.length, lines.inner, step, options.exclusive,
                               &result[first]);
    }
  });
  return result;
}

template <class Reducer, class T>
View<T> accumulate(Context& ctx, const View<T>& x, const CumulativeOptions& options) {
  using Turned = TurnedLines<Compute<T>>;
  const Lines lines = Lines::along(x.shape(), normalize_axis(options.axis, x.rank()));
  if (x.size() == 0) return x;
  const View<Compute<T>> input = convert<Compute<T>>(ctx, x);
  const Turned turned(ctx, input, lines, 8, 0);
  if (!turned.elements.present()) {
    return convert<T>(ctx, accumulate_lines<Reducer>(ctx, input, lines, options));
  }
  const auto result = accumulate_lines<Reducer>(ctx, turned.elements, turned.lines, options);
  return convert<T>(ctx, Turned::restore(ctx, result, x.shape()));
}

}  // namespace reducers

template <class T>
View<T> cumulative_sum(Context& ctx, View<T> x, const CumulativeOptions& options) {
  return reducers::accumulate<reducers::Sum>(ctx, x, options);
}

template <class T>
View<T> cumulative_product(Context& ctx, View<T> x, const CumulativeOptions& options) {
  return reducers::accumulate<reducers::Product>(ctx, x, options);
}

template <class T>
View<T> cumulative_log_sum_exp(Context& ctx, View<T> x, const CumulativeOptions& options) {
  return reducers::accumulate<reducers::LogAddExp>(ctx, x, options);
}

}  // namespace onnxconv
