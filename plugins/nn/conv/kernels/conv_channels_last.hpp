// Convolution with the channels last, on weights that were packed when the model was converted.
#pragma once

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

// onnxconv-names: conv_channels_last(_, weight) -> conv
/// Convolves x [batch, spatial..., inputs] over up to three axes. The weights are
/// [groups][outputs / groups / 16][kernel...][inputs / groups][16], padded with zeros.
Tensor<float> conv_channels_last(Context& ctx, View<float> x, const View<float>& weights,
                                 const ConvLayerOptions& options = {});

}  // namespace onnxconv
