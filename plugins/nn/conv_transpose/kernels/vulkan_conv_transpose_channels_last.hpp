// Transposed convolution with the channels last, on weights packed when the model was converted.
#pragma once

#include <cstdint>
#include <numeric>

#include "onnxconv/kernels/conv_transpose_axis.hpp"
#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/vulkan_conv_axis.hpp"
#include "onnxconv/kernels/vulkan_product.hpp"

namespace onnxconv::vulkan {

inline constexpr auto conv_transpose_channels_last_shader = spirv({
#include "onnxconv/kernels/vulkan_conv_transpose_channels_last.comp.inc"
});
inline constexpr auto depthwise_conv_transpose_shader = spirv({
#include "onnxconv/kernels/vulkan_depthwise_conv_transpose.comp.inc"
});

/// A layer that computes activation(clamp(transposed convolution + bias + residual)).
struct ConvTransposeLayerOptions {
  /// The number of output channels. Zero means all the packed ones.
  int64_t outputs = 0;
  int64_t groups = 1;
  Shape strides = {};
  /// What is cut from the starts of all spatial axes, then from their ends.
  Ints pads = {};
  ConvPadding padding = ConvPadding::given;
  Shape dilations = {};
  Shape output_padding = {};
  /// The spatial dims of the result. If given, they decide the pads.
  Shape output_shape = {};
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

namespace detail {

// Results that lie a stride apart get their terms through the same taps, and form a phase.
struct Phases {
  explicit Phases(const ConvAxis& axis)
      : count(min_dim(axis.stride, axis.input)),
        places(ceil_div(axis.input, axis.stride)),
        period(axis.stride / std::gcd(axis.stride, axis.dilation)),
        taps(ceil_div(axis.kernel, period)) {}

  int64_t count;
  // The most results of one, the distance between its taps, and the most of those.
  int64_t places;
  int64_t period;
  int64_t taps;
};

// The number of outputs. Fails unless the weights suit x.
inline int64_t transposed_outputs(const View<float>& x, const View<float>& weights, bool depthwise,
                                  const ConvTransposeLayerOptions& options) {
  const int64_t groups = options.groups;
  const int64_t packed = depthwise ? weights.dim(-1) : weights.dim(-3) * panel_width * groups;
  const int64_t outputs = options.outputs > 0 ? options.outputs : packed;
  const int64_t inputs = weights.dim(depthwise ? -1 : -2);
  const auto suits_panels = [&] {
    return weights.rank() == x.rank() + 1 && weights.dim(-1) == panel_width && groups > 0 &&
           inputs % groups == 0 && outputs % groups == 0 &&
           ceil_div(outputs / groups, panel_width) == weights.dim(-3);
  };
  if (x.rank() < 3 || x.rank() > 4 || inputs != x.dim(-1) ||
      !(depthwise ? outputs == packed && groups == packed : suits_panels())) {
    fail("cannot convolve ", x.shape(), " with transposed filters for ", inputs, " channels");
  }
  return outputs;
}

}  // namespace detail

// onnxconv-names: conv_transpose_channels_last(_, weight) -> upconv
/// Spreads x [batch, spatial..., inputs] over one or two axes. The weights are
/// [kernel...][outputs / groups / 16][inputs][16], padded with zeros, or [kernel...][channels] if
/// each channel is a group with one filter.
inline Tensor<float> conv_transpose_channels_last(Context& ctx, View<float> x,
                                                  const View<float>& weights,
                                                  const ConvTransposeLayerOptions& options = {}) {
  struct Operands {
    ShaderAxis height;
    ShaderAxis width;
    Int height_period;
    Int width_period;
    Int groups;
    Int group_inputs;
  };
  const int axes = x.rank() - 2;
  const bool depthwise = weights.rank() == axes + 1;
  const int64_t outputs = detail::transposed_outputs(x, weights, depthwise, options);
  const auto axis = [&](int i) {
    return i < axes ? conv_transpose_axis(options, i, axes, x.dim(i + 1), weights.dim(i))
                    : ConvAxis();
  };
  const ConvAxis height = axis(0);
  const ConvAxis width = axis(1);
  Shape shape{x.dim(0), height.input};
  if (axes == 2) shape.push_back(width.input);
  shape.push_back(outputs);
  const Shader shader =
      depthwise ? Shader(depthwise_conv_transpose_shader) : conv_transpose_channels_last_shader;
  LayerResult result(ctx, shader, shape, options);

  const detail::Phases down(height);
  const detail::Phases across(width);
  const int64_t inputs = x.dim(-1) / options.groups;
  const Operands operands{height, width, down.period, across.period, options.groups, inputs};
  if (depthwise) {
    const int64_t groups = ctx.groups_for(shape.product());
    result.dispatch({.shader = result.shader(), .groups = groups, .reads = {x, weights}}, operands);
  } else {
    dispatch_product(ctx, result,
                     {.matrices = down.count * across.count * options.groups,
                      .rows = x.dim(0) * down.places * across.places,
                      .columns = outputs / options.groups,
                      .depth = down.taps * across.taps * inputs,
                      .is_aligned = inputs % 4 == 0,
                      .reads = {x, weights}},
                     operands);
  }
  return result.finish();
}

}  // namespace onnxconv::vulkan
