// Normalizes groups of channels, or single channels, within each sample of [batch, channels, ...].
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/vulkan_rescale.hpp"
#include "onnxconv/kernels/vulkan_teams.hpp"

namespace onnxconv::vulkan {

/// The members are those of the CPU's kernel.
struct GroupNormOptions {
  int64_t groups = 0;
  float epsilon = 1e-5F;
  bool scales_groups = false;
  bool channels_last = false;
};

namespace channel_norm {

inline constexpr auto moments_shader = spirv({
#include "onnxconv/kernels/vulkan_moments.comp.inc"
});

/// The mean and the variance of each set of `members` adjacent lines. The sets are too few to keep
/// a device busy, so blocks of the lines are measured first, and then merged.
inline std::pair<Tensor<float>, Tensor<float>> measure(Context& ctx, const View<float>& x,
                                                       const Lines& lines, int64_t members) {
  struct Parameters {
    Teams teams;
    Int length, inner, block_length, blocks, members;
  };
  const int64_t block_length = min_dim(lines.length, lines.inner == 1 ? 4096 : 256);
  const int64_t blocks = ceil_div(lines.length, block_length);
  const auto pass = [&](bool merges, const Lines& work, const AnyView& means,
                        const AnyView& variances) {
    const Teams teams = Teams::of(ctx.limits(), work);
    std::pair moments(ctx.allocate<float>({work.count()}), ctx.allocate<float>({work.count()}));
    ctx.dispatch({.shader = moments_shader,
                  .constants = {merges},
                  .groups = teams.groups(),
                  .workgroup = teams.workgroup.value,
                  .writes = {moments.first, moments.second},
                  .reads = {means, variances}},
                 Parameters{teams, lines.length, lines.inner, block_length, blocks, members});
    return moments;
  };
  auto parts = pass(false, {lines.outer * blocks, block_length, lines.inner}, x, {});
  if (members * blocks == 1) return parts;
  return pass(true, {lines.count() / members, members * blocks, 1}, parts.first, parts.second);
}

}  // namespace channel_norm

template <class T>
View<T> group_norm(Context& ctx, View<T> x, View<T> scale, View<T> bias,
                   const GroupNormOptions& options) {
  using namespace channel_norm;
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
  const View<float> input = convert<float>(ctx, std::move(x));
  const int64_t members = channels / groups;
  const auto [means, variances] = measure(ctx, input, lines, members);
  const Rescaling by{.mean = means,
                     .variance = variances,
                     .lines_of_mean = members,
                     .scale = convert<float>(ctx, scale),
                     .bias = convert<float>(ctx, bias),
                     .lines_of_scale = options.scales_groups ? members : 1,
                     .epsilon = options.epsilon};
  return convert<T>(ctx, rescale(ctx, input, lines, by));
}

template <class T>
View<T> instance_norm(Context& ctx, View<T> x, View<T> scale, View<T> bias,
                      const GroupNormOptions& options = {}) {
  return group_norm(ctx, std::move(x), scale, bias, options);
}

}  // namespace onnxconv::vulkan
