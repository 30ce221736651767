// Kernels for the tests of `verify`. Only the first two are right.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

inline Tensor<float> twice(Context& ctx, View<float> x) {
  Tensor<float> y = ctx.reuse(x);
  std::transform(x.begin(), x.end(), y.begin(), [](float value) { return 2 * value; });
  return y;
}

inline View<float> doubled(Context& ctx, View<float> x, int64_t times) {
  return times == 0 ? x : doubled(ctx, twice(ctx, x), times - 1);
}

/// It forgets the absolute value.
inline Tensor<float> wrong_softsign(Context& ctx, View<float> x) {
  Tensor<float> y = ctx.reuse(x);
  std::transform(x.begin(), x.end(), y.begin(), [](float value) { return value / (1 + value); });
  return y;
}

inline Tensor<float> failing_softplus(Context& /*ctx*/, View<float> /*x*/) {
  fail("a planted failure");
}

}  // namespace onnxconv
