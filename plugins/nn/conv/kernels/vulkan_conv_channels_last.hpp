// Convolution with the channels last, as a matrix product with a row for each window.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/vulkan_conv_image.hpp"
#include "onnxconv/kernels/vulkan_product.hpp"

namespace onnxconv::vulkan {

inline constexpr auto conv_channels_last_shader = spirv({
#include "onnxconv/kernels/vulkan_conv_channels_last.comp.inc"
});

// onnxconv-names: conv_channels_last(_, weight) -> conv
/// Convolves x [batch, spatial..., inputs] over up to three axes. The weights are
/// [groups][outputs / groups / 16][kernel...][inputs / groups][16], padded with zeros.
inline Tensor<float> conv_channels_last(Context& ctx, View<float> x, const View<float>& weights,
                                        const ConvLayerOptions& options = {}) {
  struct Operands {
    std::array<ShaderAxis, 3> axes;
    Int inputs;
    Int group_inputs;
    Int depth;
  };
  const int64_t groups = weights.dim(0);
  const int64_t panels = weights.dim(1);
  const int64_t outputs = options.outputs > 0 ? options.outputs : groups * panels * panel_width;
  const int64_t inputs = weights.dim(-2);
  if (weights.rank() < 5 || groups < 1 || x.dim(-1) != groups * inputs || outputs % groups != 0 ||
      ceil_div(outputs / groups, panel_width) != panels || weights.dim(-1) != panel_width) {
    fail("cannot convolve ", x.shape(), " with filters for ", groups * inputs, " channels");
  }
  const Shape kernel = weights.shape().slice(2, weights.rank() - 2);
  const ConvImage image(x.shape(), kernel, outputs, options);
  const int64_t depth = kernel.product() * inputs;
  LayerResult result(ctx, conv_channels_last_shader, image.result, options);
  dispatch_product(ctx, result,
                   {.matrices = groups,
                    .rows = image.result.product(0, x.rank() - 1),
                    .columns = outputs / groups,
                    .depth = depth,
                    .is_aligned = inputs % 4 == 0,
                    .reads = {x, weights}},
                   Operands{image.axes, x.dim(-1), inputs, depth});
  return result.finish();
}

}  // namespace onnxconv::vulkan
