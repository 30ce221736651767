// The kernel of com.example::Snake. onnxconv copies this file into the generated folder.
#pragma once

#include <cmath>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv::custom {

inline Tensor<float> snake(Context& ctx, View<float> x, float alpha) {
  Tensor<float> y = ctx.reuse(x);
  for (int64_t i = 0; i < x.size(); ++i) {
    const float sine = std::sin(alpha * x[i]);
    y[i] = x[i] + sine * sine / alpha;
  }
  return y;
}

}  // namespace onnxconv::custom
