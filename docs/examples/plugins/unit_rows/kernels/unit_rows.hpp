#pragma once

#include <cmath>

#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv::custom {

inline constexpr Elementwise cube{[](auto x) { return x * x * x; }};

inline Tensor<float> unit_rows(Context& ctx, View<float> x) {
  const int64_t columns = x.dim(-1);
  Tensor<float> y = ctx.reuse(x);
  for (int64_t first = 0; first < x.size(); first += columns) {
    float sum = 0;
    for (int64_t i = first; i < first + columns; ++i) {
      sum += x[i] * x[i];
    }
    for (int64_t i = first; i < first + columns; ++i) {
      y[i] = x[i] / std::sqrt(sum);
    }
  }
  return y;
}

}  // namespace onnxconv::custom
