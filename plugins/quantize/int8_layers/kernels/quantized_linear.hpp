// A fully connected layer on inputs and weights of 8 bits.
#pragma once

#include "onnxconv/kernels/linear.hpp"
#include "onnxconv/kernels/quantized_layer.hpp"

namespace onnxconv {

/// The same as `linear`, as floats or as codes of 8 bits. The weights are
/// [1][outputs / 16][1][inputs / 4][16 * 4].
template <class Result = float>
Tensor<Result> quantized_linear(Context& ctx, const QuantizedInput& x,
                                const QuantizedWeights& weights, const LinearOptions& options = {},
                                Quantization output = {}) {
  const int64_t inputs = weights.checked_run_length(1, 1);
  if (x.bytes.dim(-1) != inputs) {
    fail("cannot multiply ", x.bytes.shape(), " by weights of ", inputs, " rows");
  }
  Shape shape = x.bytes.shape();
  shape.back() = weights.outputs();
  const auto compute = [&](const SumWriter& writer) {
    const int64_t only_run = 0;
    ByteRows rows{x.bytes.data(), x.bytes.size() / inputs, nullptr, {&only_run, 1}, inputs};
    Tensor<uint8_t> copy;
    if (x.flip != 0 || inputs % 4 != 0) {
      copy = ctx.allocate<uint8_t>({x.bytes.size() + byte_slack});
      std::fill_n(x.copy(0, x.bytes.size(), copy.data()), byte_slack, 0);
      rows.data = copy.data();
    }
    byte_product(ctx, rows, weights.codes.data(), 0, weights.outputs(), writer);
  };
  return detail::quantized_result<Result>(ctx, x, weights, shape, options, output, compute);
}

}  // namespace onnxconv
