// Normalization over the last axes of a tensor, in one dispatch for float.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

#include "onnxconv/kernels/vulkan_cast.hpp"
#include "onnxconv/kernels/vulkan_strided.hpp"
#include "onnxconv/kernels/vulkan_teams.hpp"

namespace onnxconv::vulkan {

struct LayerNormOptions {
  /// The first of the axes that are normalized together.
  int64_t axis = -1;
  float epsilon = 1e-5F;
};

namespace layer_norms {

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_layer_norm.comp.inc"
});

/// A scale or a bias with the elements of one row, or else of all.
inline View<float> spread(Context& ctx, const View<float>& values, const Shape& shape, int axis) {
  if (!values.present()) return {};
  const Shape strides = broadcast_strides(values.shape(), shape);
  const bool rows_differ = values.shape().product(0, values.rank() - (shape.size() - axis)) != 1;
  const int first = rows_differ ? 0 : axis;
  if (values.size() == shape.product(first)) return values;
  return copy_strided(ctx, values, shape.slice(first, shape.size()),
                      strides.slice(first, shape.size()));
}

/// Also stores each row's statistics, if `means` and `factors` are given.
inline Tensor<float> normalize(Context& ctx, const View<float>& input, View<float> scale,
                               View<float> bias, const LayerNormOptions& options, bool centered,
                               const AnyView& means = {}, const AnyView& factors = {}) {
  struct Parameters {
    Teams teams;
    Int scale_stride, bias_stride;
    float epsilon;
  };
  const Shape& shape = input.shape();
  const int axis = normalize_axis(options.axis, input.rank());
  Tensor<float> result = ctx.allocate<float>(shape);
  if (result.size() == 0 && means.size() == 0) return result;
  scale = spread(ctx, scale, shape, axis);
  bias = spread(ctx, bias, shape, axis);
  const int64_t length = shape.product(axis);
  const Teams teams = Teams::of(ctx.limits(), {shape.product(0, axis), length, 1});
  ctx.dispatch({.shader = shader,
                .constants = {centered, scale.present(), bias.present(), means.present()},
                .groups = teams.groups(),
                .workgroup = teams.workgroup.value,
                .writes = {result, means, factors},
                .reads = {input, scale, bias}},
               Parameters{teams, scale.size() > length ? length : 0,
                          bias.size() > length ? length : 0, options.epsilon});
  return result;
}

}  // namespace layer_norms

// onnxconv-names: layer_norm(_, weight, bias) -> norm
/// (x - mean) / sqrt(variance + epsilon) * scale + bias. The scale and the bias broadcast to the
/// input, and either may be left out.
template <class T>
View<T> layer_norm(Context& ctx, View<T> input, View<float> scale, View<float> bias = {},
                   const LayerNormOptions& options = {}) {
  const View<float> wide = convert<float>(ctx, std::move(input));
  return convert<T>(ctx, layer_norms::normalize(ctx, wide, scale, bias, options, true));
}

/// The same, with the mean and 1 / sqrt(variance + epsilon), whose normalized axes have size 1.
inline std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> layer_norm_with_statistics(
    Context& ctx, View<float> input, View<float> scale, View<float> bias = {},
    const LayerNormOptions& options = {}) {
  Shape shape = input.shape();
  std::fill(shape.begin() + normalize_axis(options.axis, input.rank()), shape.end(), 1);
  const Tensor<float> means = ctx.allocate<float>(shape);
  const Tensor<float> factors = ctx.allocate<float>(shape);
  return {layer_norms::normalize(ctx, input, scale, bias, options, true, means, factors), means,
          factors};
}

// onnxconv-names: rms_norm(_, weight) -> norm
/// x / sqrt(mean(x * x) + epsilon) * scale.
template <class T>
View<T> rms_norm(Context& ctx, View<T> input, View<float> scale,
                 const LayerNormOptions& options = {}) {
  const View<float> wide = convert<float>(ctx, std::move(input));
  return convert<T>(ctx, layer_norms::normalize(ctx, wide, scale, {}, options, false));
}

}  // namespace onnxconv::vulkan
