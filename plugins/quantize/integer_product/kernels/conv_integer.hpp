// Convolutions of quantized operands in ONNX's layout. The input has one scale and zero point, and
// the weights have one, or one for each filter.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/conv_axis.hpp"
#include "onnxconv/kernels/quantized_operand.hpp"

namespace onnxconv {

namespace detail {

Tensor<int32_t> convolve_centered(Context& ctx, const View<int16_t>& x,
                                  const View<int16_t>& weights, const ConvOptions& options);

}  // namespace detail

/// Convolves (x - x_zero) with (weights - weights_zero).
template <class X, class W>
Tensor<int32_t> conv_integer(Context& ctx, View<X> x, View<W> weights,
                             std::type_identity_t<View<X>> x_zero = {},
                             std::type_identity_t<View<W>> weights_zero = {},
                             const ConvOptions& options = {}) {
  if (x_zero.present()) x_zero = x_zero.reshaped({});
  return detail::convolve_centered(ctx, detail::centered(ctx, x, x_zero, 0),
                                   detail::centered(ctx, weights, weights_zero, weights.rank() - 1),
                                   options);
}

/// The same plus a bias, which may be left out, quantized with one scale and zero point.
template <class X, class W, class Result>
Tensor<Result> qlinear_conv(Context& ctx, Scaled<X, float> x, Scaled<W, float> weights,
                            View<float> scale, View<Result> zero_point, View<int32_t> bias = {},
                            const ConvOptions& options = {}) {
  Tensor<int32_t> sums =
      conv_integer(ctx, x.values, weights.values, x.zero_point, weights.zero_point, options);
  const int spatial_axes = sums.rank() - 2;
  if (bias.present()) {
    sums = detail::combine<int32_t>(ctx, sums, detail::along_axis(bias, spatial_axes),
                                    [](uint32_t sum, uint32_t addend) { return sum + addend; });
  }
  return detail::requantize(ctx, sums, x.scale.reshaped({}),
                            detail::along_axis(weights.scale, spatial_axes), scale, zero_point);
}

}  // namespace onnxconv
