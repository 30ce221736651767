#pragma once

#include <cmath>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv::custom {

template <bool Hypot = false>
Tensor<float> magnitude(Context& ctx, View<float> a, View<float> b) {
  if (a.shape() != b.shape()) fail("magnitude: the shapes are ", a.shape(), " and ", b.shape());
  Tensor<float> y = ctx.reuse(a);
  for (int64_t i = 0; i < a.size(); ++i) {
    y[i] = Hypot ? std::hypot(a[i], b[i]) : std::sqrt(a[i] * a[i] + b[i] * b[i]);
  }
  return y;
}

}  // namespace onnxconv::custom
