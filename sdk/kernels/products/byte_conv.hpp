// Convolution of bytes with the channels last, over any number of axes.
#pragma once

#include "onnxconv/kernels/byte_product.hpp"
#include "onnxconv/kernels/sliding_windows.hpp"

namespace onnxconv {

/// Convolves x [batch, spatial..., inputs] with weights in the layout Packing::depthwise_bytes or
/// Packing::bytes. There a run is a row of the kernel if that is dense in x, and one tap otherwise.
void byte_conv(Context& ctx, const SlidingWindows& sliding, const QuantizedInput& x,
               const QuantizedWeights& weights, const SumWriter& writer);

}  // namespace onnxconv
