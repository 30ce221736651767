// What the 8-bit layers share: the way from exact sums to a result.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/byte_product.hpp"

namespace onnxconv::detail {

/// Gives the result of a layer whose sums `compute(writer)` writes. Codes take no residual and no
/// activation.
template <class Result, class Options, class Compute>
Tensor<Result> quantized_result(Context& ctx, const QuantizedInput& x,
                                const QuantizedWeights& weights, const Shape& shape,
                                const Options& options, Quantization output,
                                const Compute& compute) {
  SumWriter writer(ctx, x, weights, options.bias, output.scale);
  if constexpr (std::is_same_v<Result, float>) {
    LayerResult result(ctx, shape, options);
    writer.epilogue = result.epilogue();
    if (!result.empty()) compute(writer);
    return result.finish(ctx);
  } else {
    Tensor<Result> result = ctx.allocate<Result>(shape);
    const auto full = CodeWriter::of<Result>(output.zero_point);
    writer.codes = reinterpret_cast<uint8_t*>(result.data());
    writer.rounding = {std::clamp(options.clamp.low / output.scale, full.low, full.high),
                       std::clamp(options.clamp.high / output.scale, full.low, full.high),
                       output.zero_point, full.flip};
    if (result.size() > 0) compute(writer);
    return result;
  }
}

}  // namespace onnxconv::detail
