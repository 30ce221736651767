// Convolution with the channels last, on inputs and weights of 8 bits.
#pragma once

#include "onnxconv/kernels/byte_conv.hpp"
#include "onnxconv/kernels/conv_image.hpp"
#include "onnxconv/kernels/quantized_layer.hpp"

namespace onnxconv {
// onnxconv-names: quantized_conv(input, _, _, output) -> conv
/// Convolves x [batch, spatial..., inputs] over up to three axes, giving floats or codes of 8 bits.
template <class Result = float>
Tensor<Result> quantized_conv(Context& ctx, const QuantizedInput& x,
                              const QuantizedWeights& weights, const ConvLayerOptions& options = {},
                              const ChannelQuantization& output = {}) {
  const ConvImage image(nullptr, x.bytes.shape(), weights.kernel, weights.outputs(), options);
  const auto compute = [&](const SumWriter& writer) {
    byte_conv(ctx, image.windows(), x, weights, writer);
  };
  return detail::quantized_result<Result>(ctx, x, weights, image.result, options, output, compute);
}

}  // namespace onnxconv
