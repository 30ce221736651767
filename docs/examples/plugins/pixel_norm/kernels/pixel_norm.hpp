#pragma once

#include <cmath>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::custom {

template <class T>
Tensor<T> squash(Context& ctx, View<T> x) {
  Tensor<T> y = ctx.reuse(x);
  for (int64_t i = 0; i < x.size(); ++i) {
    const Compute<T> value = x[i];
    y[i] = static_cast<T>(value / (1 + std::abs(value)));
  }
  return y;
}

template <class T>
Tensor<T> pixel_norm(Context& ctx, View<T> x, int64_t axis) {
  if (axis < -x.rank() || axis >= x.rank()) fail("pixel_norm: ", x.shape(), " has no axis ", axis);
  const int64_t length = x.dim(axis);
  int64_t stride = 1;
  for (int64_t later = (axis + x.rank()) % x.rank() + 1; later < x.rank(); ++later) {
    stride *= x.dim(later);
  }
  Tensor<T> y = ctx.reuse(x);
  for (int64_t block = 0; block < x.size(); block += length * stride) {
    for (int64_t first = block; first < block + stride; ++first) {
      Compute<T> sum = 0;
      for (int64_t i = 0; i < length; ++i) {
        const Compute<T> value = x[first + i * stride];
        sum += value * value;
      }
      const Compute<T> size = std::sqrt(sum / static_cast<Compute<T>>(length) + 1e-8F);
      for (int64_t i = 0; i < length; ++i) {
        const Compute<T> value = x[first + i * stride];
        y[first + i * stride] = static_cast<T>(value / size);
      }
    }
  }
  return y;
}

}  // namespace onnxconv::custom
