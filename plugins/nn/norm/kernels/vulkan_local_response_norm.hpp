// Divides each element of [batch, channels, ...] by a power of the squares in the channels near it.
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/vulkan_cast.hpp"

namespace onnxconv::vulkan {

inline constexpr auto local_response_shader = spirv({
#include "onnxconv/kernels/vulkan_local_response_norm.comp.inc"
});

struct LocalResponseOptions {
  /// The number of channels that are summed.
  int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
};

template <class T>
View<T> local_response_norm(Context& ctx, View<T> x, const LocalResponseOptions& options) {
  struct Parameters {
    Int count, channels, pixels, before, after;
    float weight, bias, beta;
  };
  if (x.rank() < 2) fail("cannot normalize ", x.shape(), ", which has no axis of channels");
  if (options.size < 1) fail("local_response_norm needs a positive size, not ", options.size);
  const View<float> input = convert<float>(ctx, std::move(x));
  const Tensor<float> result = ctx.allocate<float>(input.shape());
  const int64_t channels = input.dim(1);
  ctx.dispatch(
      {.shader = local_response_shader,
       .groups = ctx.groups_for(input.size()),
       .writes = {result},
       .reads = {input}},
      Parameters{input.size(), channels, input.shape().product(2),
                 min_dim((options.size - 1) / 2, channels), min_dim(options.size / 2, channels),
                 options.alpha / static_cast<float>(options.size), options.bias, options.beta});
  return convert<T>(ctx, result);
}

}  // namespace onnxconv::vulkan
