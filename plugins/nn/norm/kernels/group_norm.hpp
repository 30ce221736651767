// Normalizes groups of channels, or single channels, within each sample of [batch, channels, ...].
#pragma once

#include <cmath>

#include "onnxconv/kernels/channel_moments.hpp"

namespace onnxconv {

struct GroupNormOptions {
  /// The default gives each channel a group of its own.
  int64_t groups = 0;
  float epsilon = 1e-5F;
  /// The scale and the bias have an entry for each group, in place of each channel.
  bool scales_groups = false;
  /// The input is [batch, ..., channels], and so is the result.
  bool channels_last = false;
};

template <class T>
View<T> group_norm(Context& ctx, View<T> x, View<T> scale, View<T> bias,
                   const GroupNormOptions& options) {
  using namespace channel_norm;
  using Real = Compute<T>;
  if (x.rank() < 2) fail("cannot normalize ", x.shape(), ", which has no axis of channels");
  const int64_t channels = x.dim(options.channels_last ? -1 : 1);
  const int64_t groups = options.groups > 0 ? options.groups : max_dim(channels, 1);
  if (channels % groups != 0) fail(channels, " channels do not divide into ", groups, " groups");
  check_size("scale", scale, options.scales_groups ? groups : channels);
  check_size("bias", bias, scale.size());
  if (x.size() == 0) return x;

  const int64_t pixels = x.size() / (x.dim(0) * channels);
  const Lines lines = options.channels_last ? Lines{x.dim(0), pixels, channels}
                                            : Lines{x.dim(0) * channels, pixels, 1};
  View<Real> input = convert<Real>(ctx, std::move(x));
  const Tensor<Moments> moments = measure(ctx, input.data(), lines);
  const Rescaling<Real> rescaling(ctx, lines.count());
  const int64_t members = channels / groups;
  for (int64_t first = 0; first < lines.count(); first += members) {
    Moments group;
    for (int64_t line = first; line < first + members; ++line) {
      group.add(moments[line]);
    }
    const double deviation = std::sqrt(group.variance() + options.epsilon);
    for (int64_t line = first; line < first + members; ++line) {
      const int64_t entry = line % channels / (options.scales_groups ? members : 1);
      rescaling.mean[line] = static_cast<Real>(group.mean);
      rescaling.factor[line] = static_cast<Real>(static_cast<Real>(scale[entry]) / deviation);
      rescaling.bias[line] = bias[entry];
    }
  }
  return convert<T>(ctx, rescale(ctx, std::move(input), lines, rescaling));
}

template <class T>
View<T> instance_norm(Context& ctx, View<T> x, View<T> scale, View<T> bias,
                      const GroupNormOptions& options = {}) {
  return group_norm(ctx, std::move(x), scale, bias, options);
}

}  // namespace onnxconv
