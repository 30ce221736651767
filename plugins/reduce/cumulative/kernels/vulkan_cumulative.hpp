// Running sums and products along an axis. A long line is cut into pieces, each of which starts
// from the running total of the pieces before it.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/vulkan_cast.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv::vulkan {

struct CumulativeOptions {
  int64_t axis = 0;
  bool exclusive = false;
  bool reverse = false;
};

namespace accumulating {

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_cumulative.comp.inc"
});

/// T is float or int64_t.
template <class T>
View<T> accumulate_lines(Context& ctx, const View<T>& x, const Lines& lines, bool multiplies,
                         const CumulativeOptions& options) {
  constexpr int64_t piece_length = 256;
  const Lines pieces{lines.outer, ceil_div(lines.length, piece_length), lines.inner};
  const int64_t count = pieces.count() * pieces.length;
  const struct {
    Int count, length, inner, pieces, piece_length, exclusive, reverse;
  } parameters{count,        lines.length,      lines.inner,    pieces.length,
               piece_length, options.exclusive, options.reverse};
  View<T> carries;
  const auto run = [&](const Shape& shape, bool only_totals) {
    Tensor<T> result = ctx.allocate<T>(shape);
    ctx.dispatch({.shader = shader,
                  .constants = {is_float<T>, multiplies, only_totals},
                  .groups = ctx.groups_for(count),
                  .writes = {result},
                  .reads = {x, carries}},
                 parameters);
    return result;
  };
  if (pieces.length > 1) {
    carries = accumulate_lines<T>(ctx, run({count}, true), pieces, multiplies, {.exclusive = true});
  }
  return run(x.shape(), false);
}

template <class T>
View<T> accumulate(Context& ctx, View<T> x, bool multiplies, const CumulativeOptions& options) {
  const Lines lines = Lines::along(x.shape(), normalize_axis(options.axis, x.rank()));
  if (x.size() == 0) return x;
  const auto wide = convert<std::conditional_t<is_float<T>, float, int64_t>>(ctx, std::move(x));
  return convert<T>(ctx, accumulate_lines(ctx, wide, lines, multiplies, options));
}

}  // namespace accumulating

template <class T>
View<T> cumulative_sum(Context& ctx, View<T> x, const CumulativeOptions& options) {
  return accumulating::accumulate(ctx, std::move(x), false, options);
}

template <class T>
View<T> cumulative_product(Context& ctx, View<T> x, const CumulativeOptions& options) {
  return accumulating::accumulate(ctx, std::move(x), true, options);
}

}  // namespace onnxconv::vulkan
