// Maxima, averages and norms of sliding windows, over any number of spatial axes.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "onnxconv/kernels/pool_window.hpp"
#include "onnxconv/kernels/through_reals.hpp"

namespace onnxconv {
namespace pooling {

enum class Kind : uint8_t { max, average, sum };

/// Exists for float and double.
template <class T>
View<T> pool(Context& ctx, const View<T>& x, Kind kind, const PoolOptions& options);

/// For quantized codes with the channels last, which need no detour through floats.
template <class T>
View<T> max_of_codes(Context& ctx, const View<T>& x, const PoolOptions& options) {
  const Windows windows(x.shape(), options);
  Tensor<T> result = ctx.filled(windows.shape, std::numeric_limits<T>::min());
  if (result.size() == 0) return result;
  const int64_t channels = windows.inner;
  const double cost = 40 + 0.2 * static_cast<double>(channels);
  ctx.parallel_for(result.size() / channels, cost, [&](int64_t begin, int64_t end) {
    for (int64_t window = begin; window < end; ++window) {
      T* const y = result.data() + window * channels;
      windows.visit_taps(window, windows.rank,
                         [y, channels, from = x.data()](int64_t, int64_t pixel) {
                           std::transform(y, y + channels, from + pixel * channels, y,
                                          [](T a, T b) { return a < b ? b : a; });
                         });
    }
  });
  return result;
}

}  // namespace pooling

// onnxconv-names: max_pool() -> pooled
/// A window that holds a NaN gives NaN.
template <class T>
View<T> max_pool(Context& ctx, View<T> x, const PoolOptions& options) {
  if constexpr (std::is_integral_v<T>) {
    if (options.channels_last) return pooling::max_of_codes(ctx, x, options);
  }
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
