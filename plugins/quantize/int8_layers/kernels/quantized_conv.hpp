// Convolution with the channels last, on inputs and weights of 8 bits.
#pragma once

#include "onnxconv/kernels/conv_image.hpp"
#include "onnxconv/kernels/quantized_layer.hpp"

namespace onnxconv {
namespace detail {

void convolve_bytes(Context& ctx, const ConvImage& image, const QuantizedInput& x,
                    const QuantizedWeights& weights, const SumWriter& writer);

}  // namespace detail

/// Convolves x [batch, spatial..., inputs] over one or two axes, giving floats or codes of 8 bits.
/// The weights are [groups][outputs / groups / 16][runs][run_length / 4][16 * 4], where a run is a
/// row of the kernel if that is dense in x, and one tap otherwise. Depthwise weights are
/// [taps][channels].
template <class Result = float>
Tensor<Result> quantized_conv(Context& ctx, const QuantizedInput& x,
                              const QuantizedWeights& weights, const ConvLayerOptions& options = {},
                              Quantization output = {}) {
  const ConvImage image(nullptr, x.bytes.shape(), weights.kernel, weights.outputs(), options);
  return detail::quantized_result<Result>(
      ctx, x, weights, image.result, options, output,
      [&](const SumWriter& writer) { detail::convolve_bytes(ctx, image, x, weights, writer); });
}

}  // namespace onnxconv
