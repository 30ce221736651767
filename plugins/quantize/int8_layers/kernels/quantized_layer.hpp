// What the 8-bit layers share: their weights, and the way from exact sums to a result.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/byte_product.hpp"

namespace onnxconv {

/// Each list has one entry for all the outputs, or one for each.
struct QuantizedWeights {
  /// Packed as the layer describes.
  View<int8_t> codes = {};
  View<float> scales = {};
  View<int8_t> zero_points = {};
  /// For each output, the sum of its codes less their zero point.
  View<int32_t> sums = {};
  /// In steps of the input's scale times the weights'.
  View<int32_t> bias = {};
  /// The length of a run of inputs. Zero means all that are packed, a multiple of 4.
  int64_t run_length = 0;
  /// Of a convolution.
  Shape kernel = {};

  int64_t outputs() const { return sums.size(); }
  /// The length of a run. Fails unless the codes have the shape that byte_product wants.
  int64_t checked_run_length(int64_t groups, int64_t runs) const;
};

namespace detail {

/// Owns the lists of a SumWriter. The scales and the bias are divided by `output_scale`.
class ColumnLists {
 public:
  ColumnLists(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
              const View<float>& bias, float output_scale);

  SumWriter writer;

 private:
  Tensor<int32_t> integers_;
  Tensor<float> floats_;
};

/// Gives the result of a layer whose sums `compute(writer)` writes. Codes take no residual and no
/// activation.
template <class Result, class Options, class Compute>
Tensor<Result> quantized_result(Context& ctx, const QuantizedInput& x,
                                const QuantizedWeights& weights, const Shape& shape,
                                const Options& options, Quantization output,
                                const Compute& compute) {
  ColumnLists lists(ctx, x, weights, options.bias, output.scale);
  SumWriter& writer = lists.writer;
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
                       output.zero_point};
    if (result.size() > 0) compute(writer);
    return result;
  }
}

}  // namespace detail
}  // namespace onnxconv
