// Maxima, averages and norms of sliding windows, over any number of spatial axes.
#pragma once

#include <cmath>

#include "onnxconv/kernels/pool_window.hpp"
#include "onnxconv/kernels/through_reals.hpp"

namespace onnxconv {
namespace pooling {

enum class Kind : uint8_t { max, average, sum };

/// Exists for float and double.
template <class T>
View<T> pool(Context& ctx, const View<T>& x, Kind kind, const PoolOptions& options);

}  // namespace pooling

/// A window that holds a NaN gives NaN.
template <class T>
View<T> max_pool(Context& ctx, View<T> x, const PoolOptions& options) {
  return reals::to<T>(ctx, pooling::pool(ctx, reals::from(ctx, x), pooling::Kind::max, options));
}

template <class T>
View<T> average_pool(Context& ctx, View<T> x, const PoolOptions& options) {
  return reals::to<T>(ctx,
                      pooling::pool(ctx, reals::from(ctx, x), pooling::Kind::average, options));
}

template <class T>
View<T> lp_pool(Context& ctx, View<T> x, const PoolOptions& options) {
  using Real = reals::For<T>;
  const Real p = options.p;
  const auto power = [p](Real a) { return p == 2 ? a * a : std::pow(std::abs(a), p); };
  const auto root = [p](Real a) { return p == 2 ? std::sqrt(a) : std::pow(a, 1 / p); };
  const View<Real> powers = reals::map(ctx, reals::from(ctx, std::move(x)), power);
  View<Real> sums = pooling::pool(ctx, powers, pooling::Kind::sum, options);
  return reals::to<T>(ctx, reals::map(ctx, std::move(sums), root));
}

}  // namespace onnxconv
