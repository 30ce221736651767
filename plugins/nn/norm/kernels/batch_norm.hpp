// Normalizes each channel of [batch, channels, ...], by given statistics or by those of the batch.
#pragma once

#include <cmath>
#include <tuple>

#include "onnxconv/kernels/channel_moments.hpp"

namespace onnxconv {

struct BatchNormOptions {
  float epsilon = 1e-5F;
  /// In training: the share of the old statistics in the running ones.
  float momentum = 0.9F;
  /// If false, each element of a sample is a channel of its own.
  bool spatial = true;
};

namespace channel_norm {

/// The shape as [batch, channels, pixels]. A vector has one channel.
inline Lines as_batch(const Shape& shape, bool spatial) {
  if (shape.empty()) fail("cannot normalize a scalar by batch");
  const int first_pixel = spatial ? 2 : max_rank;
  return {shape[0], shape.product(1, first_pixel), shape.product(first_pixel)};
}

}  // namespace channel_norm

template <class T, class S, class M>
View<T> batch_norm(Context& ctx, View<T> x, View<S> scale, View<S> bias, View<M> mean,
                   View<M> variance, const BatchNormOptions& options = {}) {
  using namespace channel_norm;
  using Real = Compute<T>;
  const auto [batch, channels, pixels] = as_batch(x.shape(), options.spatial);
  check_size("scale", scale, channels);
  check_size("bias", bias, channels);
  check_size("mean", mean, channels);
  check_size("variance", variance, channels);
  const Lines lines = pixels == 1 ? Lines{1, batch, channels} : Lines{batch * channels, pixels, 1};
  const Rescaling<Real> rescaling(ctx, lines.count());
  for (int64_t line = 0; line < lines.count(); ++line) {
    const int64_t c = line % channels;
    const double deviation = std::sqrt(static_cast<double>(variance[c]) + options.epsilon);
    rescaling.mean[line] = static_cast<Real>(mean[c]);
    rescaling.factor[line] = static_cast<Real>(static_cast<double>(scale[c]) / deviation);
    rescaling.bias[line] = static_cast<Real>(bias[c]);
  }
  return convert<T>(ctx, rescale(ctx, convert<Real>(ctx, std::move(x)), lines, rescaling));
}

/// Gives the result, the running mean and variance, and the mean and variance of the batch.
template <class T, class S, class M>
std::tuple<View<T>, View<M>, View<M>, View<M>, View<M>> batch_norm_training(
    Context& ctx, View<T> x, View<S> scale, View<S> bias, View<M> mean, View<M> variance,
    const BatchNormOptions& options = {}) {
  using namespace channel_norm;
  const auto [batch, channels, pixels] = as_batch(x.shape(), options.spatial);
  check_size("mean", mean, channels);
  check_size("variance", variance, channels);
  const Tensor<Moments> moments =
      measure(ctx, convert<Compute<T>>(ctx, x).data(), {batch * channels, pixels, 1});
  const Tensor<double> batch_mean = ctx.allocate<double>(mean.shape());
  const Tensor<double> batch_variance = ctx.allocate<double>(variance.shape());
  const Tensor<M> running_mean = ctx.allocate<M>(mean.shape());
  const Tensor<M> running_variance = ctx.allocate<M>(variance.shape());
  const double old_share = options.momentum;
  for (int64_t c = 0; c < channels; ++c) {
    Moments total;
    for (int64_t sample = 0; sample < batch; ++sample) {
      total.add(moments[sample * channels + c]);
    }
    batch_mean[c] = total.mean;
    batch_variance[c] = total.variance();
    running_mean[c] =
        static_cast<M>(std::lerp(total.mean, static_cast<double>(mean[c]), old_share));
    running_variance[c] =
        static_cast<M>(std::lerp(total.variance(), static_cast<double>(variance[c]), old_share));
  }
  return {batch_norm(ctx, std::move(x), scale, bias, batch_mean, batch_variance, options),
          running_mean, running_variance, convert<M>(ctx, batch_mean),
          convert<M>(ctx, batch_variance)};
}

}  // namespace onnxconv
