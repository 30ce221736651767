// Evenly spaced numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// How many steps of `delta` from `start` stay short of `limit`. Fails if no tensor could hold
/// them.
template <class Number>
int64_t range_length(Number start, Number limit, Number delta) {
  if (delta == 0) fail("the step of a range must not be 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  double length = 0;
  if constexpr (std::is_integral_v<Number>) {
    // Unsigned, since the distance may exceed the largest integer.
    const uint64_t direction = delta > 0 ? 1 : UINT64_MAX;
    const uint64_t distance =
        direction * (static_cast<uint64_t>(limit) - static_cast<uint64_t>(start));
    const uint64_t steps = (distance - 1) / (direction * static_cast<uint64_t>(delta)) + 1;
    length = static_cast<double>(steps);
  } else {
    length = std::ceil(static_cast<double>(limit - start) / static_cast<double>(delta));
  }
  if (!(length < 0x1p48)) fail("the range is too long, or its bounds are not numbers");
  return static_cast<int64_t>(length);
}

// onnxconv-names: range() -> positions
/// `start`, `start + delta`, ... up to but without `limit`.
template <class T>
Tensor<T> range(Context& ctx, Compute<T> start, Compute<T> limit, Compute<T> delta = 1) {
  Tensor<T> result = ctx.allocate<T>({range_length(start, limit, delta)});
  if constexpr (std::is_integral_v<T>) {
    std::generate(result.begin(), result.end(), [next = detail::wrapping(start), delta]() mutable {
      return static_cast<T>(std::exchange(next, next + detail::wrapping(delta)));
    });
  } else {
    for (int64_t i = 0; i < result.size(); ++i) {
      result[i] = static_cast<T>(start + static_cast<double>(i) * delta);
    }
  }
  return result;
}

}  // namespace onnxconv
