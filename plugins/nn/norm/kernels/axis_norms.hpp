// Divides a tensor by its norms or its deviations over some axes.
#pragma once

#include "onnxconv/kernels/reduce.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {

struct LpNormalizeOptions {
  int64_t axis = -1;
  /// 1 or 2.
  int64_t p = 2;
};

/// A line whose norm is zero gives zeros.
template <class T>
View<T> lp_normalize(Context& ctx, View<T> x, const LpNormalizeOptions& options = {}) {
  auto input = reals::from(ctx, std::move(x));
  const ReduceOptions axes{.axes = {options.axis}};
  auto norms = options.p == 1 ? reduce_l1(ctx, input, axes) : reduce_sum_square(ctx, input, axes);
  const auto root = [](auto sum) { return simd::sqrt(sum); };
  if (options.p != 1) norms = elementwise(ctx, root, std::move(norms));
  const auto quotient = [](auto a, auto norm) {
    return simd::select(norm == 0.0F, norm, a / norm);
  };
  return convert<T>(ctx, elementwise(ctx, quotient, std::move(input), norms));
}

template <class T>
View<T> mean_variance_normalize(Context& ctx, View<T> x, const ReduceOptions& axes,
                                float epsilon = 1e-9F) {
  auto input = reals::from(ctx, std::move(x));
  const auto difference = [](auto a, auto mean) { return a - mean; };
  const auto squared = [](auto a) { return a * a; };
  const auto quotient = [](auto a, auto variance, auto least) {
    return a / (simd::sqrt(variance) + least);
  };
  const auto means = reduce_mean(ctx, input, axes);
  auto centered = elementwise(ctx, difference, std::move(input), means);
  const auto variances = reduce_mean(ctx, elementwise(ctx, squared, centered), axes);
  return convert<T>(ctx, elementwise(ctx, quotient, std::move(centered), variances,
                                     static_cast<Compute<T>>(epsilon)));
}

}  // namespace onnxconv
