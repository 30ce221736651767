// Divides each element of [batch, channels, ...] by a power of the squares in the channels near it.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct LocalResponseOptions {
  /// The number of channels that are summed.
  int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
};

View<float> local_response_norm(Context& ctx, View<float> x, const LocalResponseOptions& options);
View<double> local_response_norm(Context& ctx, View<double> x, const LocalResponseOptions& options);

template <class T>
  requires(sizeof(T) < sizeof(float))
View<T> local_response_norm(Context& ctx, View<T> x, const LocalResponseOptions& options) {
  return convert<T>(ctx, local_response_norm(ctx, convert<float>(ctx, x), options));
}

}  // namespace onnxconv
