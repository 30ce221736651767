// Normalizes each channel of [batch, channels, ...] by given statistics.
#pragma once

#include <utility>

#include "onnxconv/kernels/vulkan_rescale.hpp"

namespace onnxconv::vulkan {

struct BatchNormOptions {
  float epsilon = 1e-5F;
  /// If false, each element of a sample is a channel of its own.
  bool spatial = true;
};

template <class T, class S, class M>
View<T> batch_norm(Context& ctx, View<T> x, View<S> scale, View<S> bias, View<M> mean,
                   View<M> variance, const BatchNormOptions& options = {}) {
  using namespace channel_norm;
  const Shape shape = x.shape();
  if (shape.empty()) fail("cannot normalize a scalar by batch");
  const int first_pixel = options.spatial ? 2 : max_rank;
  const int64_t channels = shape.product(1, first_pixel);
  check_size("scale", scale, channels);
  check_size("bias", bias, channels);
  check_size("mean", mean, channels);
  check_size("variance", variance, channels);
  const Rescaling by{.mean = convert<float>(ctx, mean),
                     .variance = convert<float>(ctx, variance),
                     .lines_of_mean = 1,
                     .scale = convert<float>(ctx, scale),
                     .bias = convert<float>(ctx, bias),
                     .lines_of_scale = 1,
                     .epsilon = options.epsilon};
  const Lines lines{shape[0] * channels, shape.product(first_pixel), 1};
  return convert<T>(ctx, rescale(ctx, convert<float>(ctx, std::move(x)), lines, by));
}

}  // namespace onnxconv::vulkan
