// Convolution in ONNX's layout, over any number of spatial axes and with any weights.
#pragma once

#include <type_traits>
#include <utility>

#include "onnxconv/kernels/conv_axis.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

namespace detail {

/// Exists for float and double.
template <class T>
Tensor<T> convolve(Context& ctx, const View<T>& x, const View<T>& weights, const View<T>& bias,
                   const ConvOptions& options);

}  // namespace detail

/// Convolves x [batch, inputs, spatial...] with weights [outputs, inputs / groups, kernel...].
template <class T>
Tensor<T> conv(Context& ctx, View<T> x, View<T> weights, std::type_identity_t<View<T>> bias = {},
               const ConvOptions& options = {}) {
  using Wide = Compute<T>;
  View<Wide> y = detail::convolve(ctx, convert<Wide>(ctx, x), convert<Wide>(ctx, weights),
                                  convert<Wide>(ctx, bias), options);
  return ctx.writable(convert<T>(ctx, std::move(y)));
}

}  // namespace onnxconv
