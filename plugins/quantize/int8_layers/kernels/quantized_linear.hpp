// A fully connected layer on inputs and weights of 8 bits.
#pragma once

#include "onnxconv/kernels/linear.hpp"
#include "onnxconv/kernels/quantized_layer.hpp"

namespace onnxconv {

// onnxconv-names: quantized_linear(input, _, _, output) -> dense
/// The same as `linear`, as floats or as codes of 8 bits. The weights are
/// [1][panels][1][inputs / 4][panel_width * 4].
template <class Result = float>
Tensor<Result> quantized_linear(Context& ctx, const QuantizedInput& x,
                                const QuantizedWeights& weights, const LinearOptions& options = {},
                                const ChannelQuantization& output = {}) {
  const int64_t inputs = weights.checked_run_length(1, 1);
  if (x.bytes.dim(-1) != inputs) {
    fail("cannot multiply ", x.bytes.shape(), " by weights of ", inputs, " rows");
  }
  Shape shape = x.bytes.shape();
  shape.back() = weights.outputs();
  const auto compute = [&](const SumWriter& writer) { byte_product(ctx, x, weights, writer); };
  return detail::quantized_result<Result>(ctx, x, weights, shape, options, output, compute);
}

}  // namespace onnxconv
