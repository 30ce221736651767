// Convolution of each channel with a filter of its own, with the channels last.
#pragma once

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

// onnxconv-names: depthwise_conv(_, weight) -> depthwise
/// Convolves x [batch, spatial..., channels] over up to three axes with weights [kernel...,
/// outputs]. With a `multiplier`, the filters of a channel are neighbours.
Tensor<float> depthwise_conv(Context& ctx, View<float> x, const View<float>& weights,
                             const ConvLayerOptions& options = {});

/// A pointwise layer that computes activation(clamp(x * weights + bias)).
struct ExpansionOptions {
  View<float> bias = {};
  Clamp clamp = {};
  Activation activation = {};
};

// onnxconv-names: expand_and_depthwise_conv(_, expand_weight, expand, weight) -> depthwise
/// A pointwise convolution, with weights as conv_channels_last takes them, and then a depthwise
/// one. What passes between them is large, so it is made a row at a time and stays in the cache.
Tensor<float> expand_and_depthwise_conv(Context& ctx, View<float> x, const View<float>& expansion,
                                        const ExpansionOptions& expansion_options,
                                        const View<float>& weights,
                                        const ConvLayerOptions& options = {});

}  // namespace onnxconv
