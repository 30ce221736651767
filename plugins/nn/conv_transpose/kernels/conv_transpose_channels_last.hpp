// Transposed convolution with the channels last, on weights packed when the model was converted.
#pragma once

#include "onnxconv/kernels/conv_transpose_axis.hpp"
#include "onnxconv/kernels/epilogue.hpp"

namespace onnxconv {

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

// onnxconv-names: conv_transpose_channels_last(_, weight) -> upconv
/// Spreads x [batch, spatial..., inputs] over one or two axes. The weights are
/// [kernel...][outputs / groups / 16][inputs][16], padded with zeros, or [kernel...][channels] if
/// each channel is a group with one filter.
Tensor<float> conv_transpose_channels_last(Context& ctx, View<float> x, const View<float>& weights,
                                           const ConvTransposeLayerOptions& options = {});

}  // namespace onnxconv
