// Quantization that gives each channel a range of its own.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/quantized_tensor.hpp"

namespace onnxconv {
namespace detail {

void quantize_channels(Context& ctx, const View<float>& x, const ChannelQuantization& output,
                       CodeWriter writer, uint8_t* codes);

}  // namespace detail

// onnxconv-names: quantize_channels(_, output) -> codes
/// The codes of x * factors + shifts, with the channels along the last axis.
template <class Result>
Tensor<Result> quantize_channels(Context& ctx, View<float> x, const ChannelQuantization& output) {
  Tensor<Result> codes = ctx.allocate<Result>(x.shape());
  detail::quantize_channels(ctx, x, output, CodeWriter::of<Result>(output.zero_point),
                            reinterpret_cast<uint8_t*>(codes.data()));
  return codes;
}

}  // namespace onnxconv
