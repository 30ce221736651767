// Sums, means, extremes and norms over any axes, as reduce.hpp has them. Those that end in a root
// or a logarithm take only floats.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "onnxconv/kernels/vulkan_reduce_lines.hpp"

namespace onnxconv::vulkan {

struct ReduceOptions {
  /// If there are none, all axes are reduced, or none with `noop_with_empty_axes`.
  Ints axes{};
  bool keep_dims = true;
  bool noop_with_empty_axes = false;
};

namespace reducers {

/// One pass for each run of neighbouring reduced axes, innermost first, and at least one. The CPU's
/// plan would bring all its vector kernels into the program.
struct Plan {
  [[gnu::noinline]] Plan(const Shape& input, const ReduceOptions& options) {
    const int rank = input.size();
    const bool all = options.axes.empty() && !options.noop_with_empty_axes;
    const Shape flags = all ? Shape::filled(rank, 1) : named_axes(options.axes, rank);
    for (int axis = 0; axis < rank; ++axis) {
      if (flags[axis] == 0 || options.keep_dims)
        shape.push_back(flags[axis] == 0 ? input[axis] : 1);
    }
    int64_t inner = 1;
    for (int axis = rank - 1; axis >= 0;) {
      int64_t length = 1;
      for (; axis >= 0 && (flags[axis] != 0 || input[axis] == 1); --axis) {
        length *= input[axis];
      }
      if (length != 1) passes[pass_count++] = {input.product(0, axis + 1), length, inner};
      reduced *= length;
      if (axis >= 0) inner *= input[axis--];
    }
    if (pass_count == 0) passes[pass_count++] = {1, 1, inner};
  }

  Shape shape;
  /// The number of elements behind each result.
  int64_t reduced = 1;
  std::array<Lines, max_rank> passes;
  size_t pass_count = 0;
};

template <class T>
[[gnu::noinline]] View<T> reduce(Context& ctx, View<T> x, const ReduceOptions& options,
                                 const Reducer& reducer) {
  const Plan plan(x.shape(), options);
  View<Wide<T>> totals = convert<Wide<T>>(ctx, std::move(x));
  for (size_t i = 0; i < plan.pass_count; ++i) {
    const Reducer pass{i == 0 ? reducer.term : Term::plain, reducer.merge,
                       i + 1 == plan.pass_count ? reducer.finish : Finish::none, plan.reduced};
    totals = reduce_lines(ctx, shader_for<T>(), totals, plan.passes[i], pass,
                          start_of<T>(reducer.merge));
  }
  return convert<T>(ctx, totals.reshaped(plan.shape));
}

}  // namespace reducers

template <class T>
View<T> reduce_sum(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {});
}

template <class T>
View<T> reduce_prod(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.merge = reducers::Merge::product});
}

template <class T>
View<T> reduce_max(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.merge = reducers::Merge::max});
}

template <class T>
View<T> reduce_min(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.merge = reducers::Merge::min});
}

template <class T>
View<T> reduce_sum_square(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.term = reducers::Term::square});
}

template <class T>
View<T> reduce_l1(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.term = reducers::Term::absolute});
}

template <class T>
View<T> reduce_l2(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options,
                          {.term = reducers::Term::square, .finish = reducers::Finish::root});
}

template <class T>
View<T> reduce_log_sum(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.finish = reducers::Finish::log});
}

// onnxconv-names: reduce_mean() -> mean
template <class T>
View<T> reduce_mean(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce(ctx, std::move(x), options, {.finish = reducers::Finish::mean});
}

template <class T>
View<T> reduce_log_sum_exp(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  using namespace reducers;
  const Plan plan(x.shape(), options);
  View<float> result = convert<float>(ctx, std::move(x));
  for (size_t i = 0; i < plan.pass_count; ++i) {
    const View<float> largest = reduce_lines(ctx, floats_shader, result, plan.passes[i],
                                             {.merge = Merge::max}, start_of<float>(Merge::max));
    result = reduce_lines(ctx, floats_shader, result, plan.passes[i],
                          {.term = Term::power, .finish = Finish::shifted_log}, 0.0F, largest);
  }
  return convert<T>(ctx, result.reshaped(plan.shape));
}

}  // namespace onnxconv::vulkan
