// What quantized products do before and after they multiply.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/quantize.hpp"
#include "onnxconv/runtime/broadcast.hpp"
#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

/// A tensor that stands for (values - zero_point) * scale.
template <class T, class Scale>
struct Scaled {
  View<T> values;
  View<Scale> scale;
  View<T> zero_point;
};

template <class T, class Scale>
Scaled<T, Scale> scaled(View<T> values, View<Scale> scale, View<T> zero_point) {
  return {std::move(values), std::move(scale), std::move(zero_point)};
}

namespace detail {

/// Makes a vector of parameters run along the axis of `shape` that has `later_axes` behind it, and
/// fails unless they broadcast to that shape. Those that are left out become one zero.
template <class T>
View<T> along_axis(View<T> parameters, const Shape& shape, int later_axes) {
  static const T zero{};
  if (!parameters.present()) return {&zero, {}};
  if (parameters.size() == 1) return parameters.reshaped({});
  if (parameters.rank() == 1 && later_axes >= 0) {
    Shape vector = Shape::filled(later_axes + 1, 1);
    vector[0] = parameters.size();
    parameters = parameters.reshaped(vector);
  }
  broadcast_strides(parameters.shape(), shape);
  return parameters;
}

/// Applies a function to tensors that broadcast against each other, and gives any type.
template <class Result, class Function, class... Ts>
Tensor<Result> combine(Context& ctx, Function /*function*/, const View<Ts>&... operands) {
  return apply<Result>(ctx, row_of_numbers<Function, Result, Ts...>, operands...);
}

/// Codes as packed weights have them: unsigned ones are lowered by 128.
template <class T>
View<int8_t> with_sign(Context& ctx, const View<T>& codes) {
  return combine<int8_t>(ctx, [](T code) { return code - (std::is_signed_v<T> ? 0 : 128); }, codes);
}

/// Quantizes the sums of products of two operands, whose scales broadcast to them.
template <class Result, class Sum, class Scale>
Tensor<Result> requantize(Context& ctx, const View<Sum>& sums, const View<Scale>& a_scale,
                          const View<Scale>& b_scale, const View<Scale>& scale,
                          const View<Result>& zero_point) {
  // The steps round as the reference's do, since a last bit can decide a result.
  const auto ratio = [](float a, float b, float c) { return static_cast<float>(Scale(a * b)) / c; };
  const auto factors = combine<Scale>(ctx, ratio, a_scale, b_scale, scale.reshaped({}));
  const auto steps = [](Sum sum, float factor) { return static_cast<float>(sum) * factor; };
  return quantize<Result>(ctx, combine<float>(ctx, steps, sums, factors), scalar(ctx, 1.0F),
                          zero_point);
}

}  // namespace detail
}  // namespace onnxconv
