// What the 8-bit layers share: the way from exact sums to a result.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/byte_product.hpp"
#include "onnxconv/kernels/quantize_channels.hpp"

namespace onnxconv::detail {

/// Gives the result of a layer whose sums `compute(writer)` writes.
template <class Result, class Options, class Compute>
Tensor<Result> quantized_result(Context& ctx, const QuantizedInput& x,
                                const QuantizedWeights& weights, const Shape& shape,
                                const Options& options, const ChannelQuantization& output,
                                const Compute& compute) {
  if constexpr (std::is_same_v<Result, float>) {
    SumWriter writer(ctx, x, weights, options.bias);
    LayerResult result(ctx, shape, options);
    writer.epilogue = result.epilogue();
    if (!result.empty()) compute(writer);
    return result.finish(ctx);
  } else {
    const View<float>& residual = options.residual;
    if (residual.present() && residual.shape() != shape) {
      return quantize_channels<Result>(
          ctx, quantized_result<float>(ctx, x, weights, shape, options, {}, compute), output);
    }
    options.activation.check(shape.back());
    Tensor<Result> result = ctx.allocate<Result>(shape);
    SumWriter writer(ctx, x, weights, options.bias);
    writer.epilogue = {.residual = residual.present() ? residual.data() : nullptr,
                       .clamp = options.clamp,
                       .activation = options.activation};
    writer.give_codes(ctx, reinterpret_cast<uint8_t*>(result.data()),
                      CodeWriter::of<Result>(output.zero_point), output);
    if (result.size() > 0) compute(writer);
    return result;
  }
}

}  // namespace onnxconv::detail
