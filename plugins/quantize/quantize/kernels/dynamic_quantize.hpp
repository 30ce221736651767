// Quantization with a scale that the data itself decides.
#pragma once

#include <cstdint>
#include <tuple>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

// onnxconv-names: dynamic_quantize() -> codes, scale, zero_point
/// The quantized tensor, the scale and the zero point with which 8 bits cover `x` and zero.
std::tuple<Tensor<uint8_t>, Tensor<float>, Tensor<uint8_t>> dynamic_quantize(Context& ctx,
                                                                             View<float> x);

}  // namespace onnxconv
