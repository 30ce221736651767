// Convolution of each channel with a filter of its own, with the channels last.
#pragma once

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

/// Convolves x [batch, spatial..., channels] over one or two axes with weights [kernel...,
/// channels].
Tensor<float> depthwise_conv(Context& ctx, View<float> x, const View<float>& weights,
                             const ConvLayerOptions& options = {});

}  // namespace onnxconv
