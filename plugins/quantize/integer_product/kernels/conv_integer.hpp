// Convolutions of quantized operands in ONNX's layout. The input has one scale and zero point, and
// the weights have one, or one for each filter.
#pragma once

#include <cstdint>
#include <numeric>
#include <type_traits>

#include "onnxconv/kernels/byte_conv.hpp"
#include "onnxconv/kernels/framed_windows.hpp"
#include "onnxconv/kernels/packing.hpp"
#include "onnxconv/kernels/quantized_operand.hpp"

namespace onnxconv {
namespace detail {

/// Swaps the last two axes of [count, rows, columns], and gives the result a shape.
template <class T>
View<T> swapped(Context& ctx, const View<T>& x, int64_t rows, const Shape& shape) {
  const int64_t columns = x.size() / x.dim(0) / rows;
  return copy_strided(ctx, x.data(), {x.dim(0), columns, rows}, {rows * columns, 1, columns})
      .reshaped(shape);
}

/// Packs filters as the converter does those of a layer.
template <class W>
QuantizedWeights packed_filters(Context& ctx, const View<W>& weights, const View<W>& zero_points,
                                const SlidingWindows& windows, int64_t groups) {
  const int64_t depth = weights.shape().product(1);
  const Tensor<int32_t> sums = ctx.allocate<int32_t>({weights.dim(0)});
  for (int64_t i = 0; i < sums.size(); ++i) {
    const uint32_t origin = -static_cast<uint32_t>(zero_points[i % zero_points.size()] * depth);
    sums[i] = static_cast<int32_t>(
        std::accumulate(&weights[i * depth], &weights[i * depth] + depth, origin));
  }
  const bool depthwise = weights.dim(1) == 1 && weights.dim(0) == groups;
  const FramedWindows runs{.windows = windows, .grouped = groups > 1};
  const int64_t joined = runs.rows_are_runs() ? weights.dim(-1) : 1;
  const Packing packing{depthwise ? Packing::depthwise_bytes : Packing::bytes, false,
                        depthwise ? 1 : groups, joined};
  return {.codes = pack_weights<int8_t>(ctx, weights, packing),
          .zero_points = with_sign(ctx, zero_points),
          .sums = sums,
          .run_length = joined * weights.dim(1)};
}

}  // namespace detail

/// Convolves (x - x_zero) with (weights - weights_zero).
template <class X, class W>
View<int32_t> conv_integer(Context& ctx, View<X> x, View<W> weights,
                           std::type_identity_t<View<X>> x_zero = {},
                           std::type_identity_t<View<W>> weights_zero = {},
                           const ConvOptions& options = {}) {
  const SlidingWindows windows = conv_windows(x.shape(), weights.shape(), options);
  const Shape shape = windows.grid({x.dim(0), weights.dim(0)});
  weights_zero = detail::along_axis(weights_zero, {weights.dim(0)}, 0);
  const X zero = x_zero.present() ? x_zero.item() : 0;
  if (checked_size(shape) == 0 || x.size() == 0) return ctx.filled<int32_t>(shape, 0);
  const Shape pixels{x.dim(0), x.shape().product(2), x.dim(1)};
  const QuantizedInput input(detail::swapped(ctx, x, x.dim(1), pixels), 1, zero);
  const auto filters = detail::packed_filters(ctx, weights, weights_zero, windows, options.groups);
  const Tensor<int32_t> sums = ctx.allocate<int32_t>(shape);
  SumWriter writer(ctx, input, filters);
  writer.integers = sums.data();
  byte_conv(ctx, windows, input, filters, writer);
  return detail::swapped<int32_t>(ctx, sums, shape.product(2), shape);
}

/// The same plus a bias, which may be left out, quantized with one scale and zero point.
template <class X, class W, class Result>
Tensor<Result> qlinear_conv(Context& ctx, Scaled<X, float> x, Scaled<W, float> weights,
                            View<float> scale, View<Result> zero_point, View<int32_t> bias = {},
                            const ConvOptions& options = {}) {
  View<int32_t> sums =
      conv_integer(ctx, x.values, weights.values, x.zero_point, weights.zero_point, options);
  const auto by_filter = [&](const auto& list) {
    return detail::along_axis(list, sums.shape(), sums.rank() - 2);
  };
  const auto add = [](uint32_t sum, uint32_t addend) { return sum + addend; };
  if (bias.present()) sums = detail::combine<int32_t>(ctx, add, sums, by_filter(bias));
  return detail::requantize(ctx, sums, x.scale.reshaped({}), by_filter(weights.scale), scale,
                            zero_point);
}

}  // namespace onnxconv
