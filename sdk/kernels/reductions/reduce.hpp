// Sums, means, extremes and norms over any axes. Integer sums and products wrap on overflow.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/reduce_lines.hpp"
#include "onnxconv/kernels/through_reals.hpp"

namespace onnxconv {

struct ReduceOptions {
  /// If there are none, all axes are reduced, or none with `noop_with_empty_axes`.
  Ints axes{};
  bool keep_dims = true;
  bool noop_with_empty_axes = false;
};

namespace reducers {

/// One pass for each run of neighbouring reduced axes, innermost first, and at least one.
struct Plan {
  Plan(const Shape& input, const ReduceOptions& options);

  Shape shape;
  /// The number of elements behind each result.
  int64_t reduced = 1;
  std::array<Lines, max_rank> passes;
  int pass_count = 0;
};

template <class Reducer, class T>
View<T> run(Context& ctx, const View<T>& x, const Plan& plan) {
  View<T> result = reduce_lines<Reducer>(ctx, x.data(), plan.passes[0]);
  for (int i = 1; i < plan.pass_count; ++i) {
    result = reduce_lines<typename Reducer::Merge>(ctx, result.data(), plan.passes[i]);
  }
  return result.reshaped(plan.shape);
}

template <class Reducer, class T>
View<T> reduce(Context& ctx, const View<T>& x, const ReduceOptions& options) {
  const Plan plan(x.shape(), options);
  return convert<T>(ctx, run<Reducer>(ctx, convert<Compute<T>>(ctx, x), plan));
}

/// Reduces in floating point, and applies `finish` to each total.
template <class Reducer, class T, class Finish>
View<T> reduce_reals(Context& ctx, const View<T>& x, const ReduceOptions& options, Finish finish) {
  auto totals = reduce<Reducer>(ctx, reals::from(ctx, x), options);
  return reals::to<T>(ctx, reals::map(ctx, std::move(totals), finish));
}

/// One pass of log(sum(exp(x))), which takes out each line's maximum so as not to overflow.
View<float> log_sum_exp(Context& ctx, const float* x, const Lines& lines);
View<double> log_sum_exp(Context& ctx, const double* x, const Lines& lines);

}  // namespace reducers

template <class T>
View<T> reduce_sum(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce<reducers::Sum>(ctx, x, options);
}

template <class T>
View<T> reduce_prod(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce<reducers::Product>(ctx, x, options);
}

/// The maximum of nothing is the type's lowest value, and that of anything with a NaN is NaN.
template <class T>
View<T> reduce_max(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce<reducers::Max>(ctx, x, options);
}

template <class T>
View<T> reduce_min(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce<reducers::Min>(ctx, x, options);
}

template <class T>
View<T> reduce_sum_square(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce<reducers::SquareSum>(ctx, x, options);
}

template <class T>
View<T> reduce_l1(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  return reducers::reduce<reducers::AbsoluteSum>(ctx, x, options);
}

template <class T>
View<T> reduce_l2(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  const auto root = [](auto sum) { return std::sqrt(sum); };
  return reducers::reduce_reals<reducers::SquareSum>(ctx, x, options, root);
}

template <class T>
View<T> reduce_log_sum(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  const auto logarithm = [](auto sum) { return std::log(sum); };
  return reducers::reduce_reals<reducers::Sum>(ctx, x, options, logarithm);
}

// onnxconv-names: reduce_mean() -> mean
/// A mean of integers is rounded towards zero. The mean of nothing is NaN, or 0 for integers.
template <class T>
View<T> reduce_mean(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  using Integer = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  using Wide = std::conditional_t<is_float<T>, Compute<T>, Integer>;
  const reducers::Plan plan(x.shape(), options);
  const auto count = static_cast<Wide>(is_float<T> ? plan.reduced : max_dim(plan.reduced, 1));
  View<Wide> sums = reducers::run<reducers::Sum>(ctx, convert<Wide>(ctx, x), plan);
  const auto average = [count](Wide sum) { return sum / count; };
  return convert<T>(ctx, reals::map(ctx, std::move(sums), average));
}

template <class T>
View<T> reduce_log_sum_exp(Context& ctx, View<T> x, const ReduceOptions& options = {}) {
  const reducers::Plan plan(x.shape(), options);
  auto result = reals::from(ctx, x);
  for (int i = 0; i < plan.pass_count; ++i) {
    result = reducers::log_sum_exp(ctx, result.data(), plan.passes[i]);
  }
  return reals::to<T>(ctx, result.reshaped(plan.shape));
}

}  // namespace onnxconv
