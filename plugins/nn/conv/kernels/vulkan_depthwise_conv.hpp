// Convolution of each channel with a filter of its own, with the channels last.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/vulkan_conv_image.hpp"

namespace onnxconv::vulkan {

inline constexpr auto depthwise_conv_shader = spirv({
#include "onnxconv/kernels/vulkan_depthwise_conv.comp.inc"
});

// onnxconv-names: depthwise_conv(_, weight) -> depthwise
/// Convolves x [batch, spatial..., channels] over up to three axes with weights [kernel...,
/// outputs]. With a `multiplier`, the filters of a channel are neighbours.
inline Tensor<float> depthwise_conv(Context& ctx, View<float> x, const View<float>& weights,
                                    const ConvLayerOptions& options = {}) {
  struct Layer {
    std::array<ShaderAxis, 3> axes;
    Int multiplier;
    Int count;
  };
  // Of one line, for each invocation.
  constexpr int64_t pixels = 4;
  const int64_t outputs = weights.dim(-1);
  if (options.multiplier < 1 || x.dim(-1) * options.multiplier != outputs) {
    fail("cannot convolve ", x.shape(), " with filters for ",
         outputs / max_dim(options.multiplier, 1), " channels");
  }
  const ConvImage image(x.shape(), weights.shape().slice(0, weights.rank() - 1), outputs, options);
  const int width_axis = x.rank() - 2;
  const int64_t count =
      image.result.product(0, width_axis) * ceil_div(image.result[width_axis], pixels) * outputs;
  LayerResult result(ctx, depthwise_conv_shader, image.result, options);
  result.dispatch({.shader = result.shader(),
                   .constants = {pixels},
                   .groups = ctx.groups_for(count),
                   .reads = {x, weights}},
                  Layer{image.axes, options.multiplier, count});
  return result.finish();
}

}  // namespace onnxconv::vulkan
