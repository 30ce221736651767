// What quantized products do before and after they multiply.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/quantize.hpp"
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

/// Makes a vector of parameters run along the axis that has `later_axes` behind it.
template <class T>
View<T> along_axis(const View<T>& parameters, int later_axes) {
  if (parameters.size() == 1) return parameters.reshaped({});
  if (parameters.rank() != 1 || later_axes < 0) return parameters;
  Shape shape = Shape::filled(later_axes + 1, 1);
  shape[0] = parameters.size();
  return parameters.reshaped(shape);
}

template <class Result, class T, class P, class Function>
void combine_row(Result* __restrict result, const T* x, int64_t count, const P* parameters,
                 bool shared, Function function) {
  if (shared) {
    const P parameter = *parameters;
    for (int64_t i = 0; i < count; ++i) {
      result[i] = static_cast<Result>(function(x[i], parameter));
    }
  } else {
    for (int64_t i = 0; i < count; ++i) {
      result[i] = static_cast<Result>(function(x[i], parameters[i]));
    }
  }
}

/// `function(element, parameter)` for each element of `x`, to which `parameters` must broadcast.
template <class Result, class T, class P, class Function>
Tensor<Result> combine(Context& ctx, const View<T>& x, const View<P>& parameters,
                       Function function) {
  const Rows<1> rows(x.shape(), {broadcast_strides(parameters.shape(), x.shape())});
  Tensor<Result> result = ctx.allocate<Result>(x.shape());
  const int64_t length = rows.length();
  ctx.parallel_for(rows.count(), 0.1 * static_cast<double>(length),
                   [&](int64_t begin, int64_t end) {
                     rows.visit(begin, end, [&](int64_t row, const auto& offsets) {
                       combine_row(result.data() + row * length, x.data() + row * length, length,
                                   parameters.data() + offsets[0], rows.step(0) == 0, function);
                     });
                   });
  return result;
}

/// The values less their zero points, which may be left out, in a type that holds the difference.
template <class T>
auto centered(Context& ctx, const View<T>& values, const View<T>& zero_point, int later_axes) {
  using Wide = std::conditional_t<is_float<T>, float, int16_t>;
  const T zero{};
  return combine<Wide>(
      ctx, values, zero_point.present() ? along_axis(zero_point, later_axes) : View<T>(&zero, {}),
      [](Compute<T> value, Compute<T> origin) { return value - origin; });
}

/// Quantizes the sums of products of two operands, whose scales broadcast to them.
template <class Result, class Sum, class Scale>
Tensor<Result> requantize(Context& ctx, const View<Sum>& sums, const View<Scale>& a_scale,
                          const View<Scale>& b_scale, const View<Scale>& scale,
                          const View<Result>& zero_point) {
  // The steps round as the reference's do, since a last bit can decide a result.
  const Tensor<Scale> divisors =
      ctx.filled(broadcast_shapes(a_scale.shape(), b_scale.shape()), scale.item());
  const auto left = combine<Scale>(ctx, divisors, a_scale, [](Scale, Scale a) { return a; });
  const auto both = combine<Scale>(ctx, left, b_scale, [](float a, float b) { return a * b; });
  const auto factors = combine<Scale>(ctx, both, divisors, [](float a, float b) { return a / b; });
  const auto steps = combine<float>(
      ctx, sums, factors, [](Sum sum, float factor) { return static_cast<float>(sum) * factor; });
  return quantize<Result>(ctx, steps, scalar(ctx, 1.0F), zero_point);
}

}  // namespace detail
}  // namespace onnxconv
