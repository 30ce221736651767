#pragma once

#include <cmath>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv::custom {

template <class T>
Tensor<T> exact_tanh(Context& ctx, View<T> x) {
  Tensor<T> y = ctx.reuse(x);
  constexpr double nanoseconds_each = 20;
  ctx.parallel_for(x.size(), nanoseconds_each, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const double wide = static_cast<Compute<T>>(x[i]);
      y[i] = static_cast<T>(static_cast<Compute<T>>(std::tanh(wide)));
    }
  });
  return y;
}

}  // namespace onnxconv::custom
