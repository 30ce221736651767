// Resizes a tensor by linear or cubic interpolation. Integers are rounded, and stop at their
// limits.
#pragma once

#include <cmath>

#include "onnxconv/kernels/resize_axes.hpp"
#include "onnxconv/kernels/through_reals.hpp"

namespace onnxconv {
namespace resizing {

enum class Filter : uint8_t { linear, cubic };

/// Exists for float and double.
template <class T>
View<T> interpolate(Context& ctx, View<T> x, Filter filter, const ResizeOptions& options);

template <class T>
View<T> interpolate_any(Context& ctx, const View<T>& x, Filter filter,
                        const ResizeOptions& options) {
  auto result = interpolate(ctx, reals::from(ctx, x), filter, options);
  if constexpr (!is_float<T>) {
    result = reals::map(ctx, std::move(result), [](auto a) { return std::nearbyint(a); });
  }
  return reals::to<T>(ctx, std::move(result));
}

}  // namespace resizing

// onnxconv-names: resize_linear() -> resized
template <class T>
View<T> resize_linear(Context& ctx, View<T> x, const ResizeOptions& options) {
  return resizing::interpolate_any(ctx, x, resizing::Filter::linear, options);
}

template <class T>
View<T> resize_cubic(Context& ctx, View<T> x, const ResizeOptions& options) {
  return resizing::interpolate_any(ctx, x, resizing::Filter::cubic, options);
}

}  // namespace onnxconv
