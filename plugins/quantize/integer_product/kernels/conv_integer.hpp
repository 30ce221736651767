// Convolutions of quantized operands in ONNX's layout. The input has one scale and zero point, and
// the weights have one, or one for each filter.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/byte_conv.hpp"
#include "onnxconv/kernels/framed_windows.hpp"
#include "onnxconv/kernels/packing.hpp"
#include "onnxconv/kernels/quantized_operand.hpp"
#include "onnxconv/kernels/transpose.hpp"

namespace onnxconv {
namespace detail {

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
  const FramedWindows runs{.windows = windows, .grouped = groups > 1};
  const int64_t joined = runs.rows_are_runs() ? weights.dim(-1) : 1;
  return {.codes = pack_weights<int8_t>(ctx, weights, {Packing::bytes, false, groups, joined}),
          .zero_points = with_sign(ctx, zero_points),
          .sums = sums,
          .run_length = joined * weights.dim(1)};
}

/// For groups whose filters would leave most of a panel empty: a vector is a stretch of one row of
/// pixels. `weights` have their zero points taken off, and zeros in their upper halves.
template <class X>
void convolve_rows(Context& ctx, const SlidingWindows& sliding, const View<X>& x, X zero,
                   const View<int32_t>& weights, const Tensor<int32_t>& y) {
  // The channels of a group are one more axis of its windows.
  const int64_t inputs = weights.dim(1);
  const int64_t groups = x.dim(1) / inputs;
  const ConvAxis channels{.input = x.dim(1), .output = groups, .kernel = inputs, .stride = inputs};
  FramedWindows windows{.windows = {channels}, .images = x.dim(0), .grouped = true};
  for (int i = 0; i < sliding.rank; ++i) {
    windows.windows.add(sliding.axes[i]);
  }
  const auto center = [&](int64_t first, int64_t count, int32_t* to) {
    return std::transform(&x[first], &x[first] + count, to, [zero](int v) { return v - zero; });
  };
  const Tensor<int32_t> frame = windows.frame(ctx, 0, simd::Floats::size, center);
  const int64_t width = std::exchange(windows.windows.axes[sliding.rank].output, 1);
  const Tensor<int64_t> corners = windows.corners(ctx);
  const Tensor<int64_t> taps = windows.runs(ctx);
  const int64_t rows = y.shape().product(2) / width;
  const int64_t stride = sliding.last().stride;
  const int64_t lanes = ceil_div(simd::Floats::size, stride);
  const double cost = static_cast<double>(ceil_div(width, lanes) * taps.size());
  ctx.parallel_for(y.size() / width, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int32_t* from = &frame[corners[row / rows / (y.dim(1) / groups) * rows + row % rows]];
      const int32_t* filter = &weights[row / rows % y.dim(1) * taps.size()];
      for (int64_t i = 0; i < width; i += lanes) {
        const int32_t* weight = filter;
        simd::UInt32s sums{};
        for (const int64_t tap : taps) {
          sums += std::bit_cast<simd::UInt32s>(simd::Instructions::dot_halves(
              simd::load_words(from + i * stride + tap), simd::Int32s{} + *weight++));
        }
        const int64_t count = min_dim(lanes, width - i);
        if (count == simd::Floats::size) std::memcpy(&y[row * width + i], &sums, sizeof(sums));
        for (int64_t j = 0; j < count % simd::Floats::size; ++j) {
          y[row * width + i + j] = static_cast<int32_t>(sums[j * stride]);
        }
      }
    }
  });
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
  weights_zero = detail::along_axis(weights_zero, weights.shape(), weights.rank() - 1);
  const X zero = x_zero.present() ? x_zero.item() : 0;
  if (checked_size(shape) == 0 || x.size() == 0) return ctx.filled<int32_t>(shape, 0);
  Tensor<int32_t> sums = ctx.allocate<int32_t>(shape);
  const int64_t vectors = ceil_div(shape.back() * windows.last().stride, simd::Floats::size);
  if (weights.dim(0) / options.groups * vectors <= shape.back()) {
    const auto less = [](int code, int origin) { return (code - origin) & 0xffff; };
    const auto centered = detail::combine<int32_t>(ctx, less, weights, weights_zero);
    detail::convolve_rows(ctx, windows, x, zero, centered, sums);
    return sums;
  }
  const View<X> planes = x.reshaped({x.dim(0), x.dim(1), x.shape().product(2)});
  const QuantizedInput input(transpose(ctx, planes, {0, 2, 1}), 1, zero);
  const auto filters = detail::packed_filters(ctx, weights, weights_zero, windows, options.groups);
  SumWriter writer(ctx, input, filters);
  writer.integers = sums.data();
  byte_conv(ctx, windows, input, filters, writer);
  const View<int32_t> pixels = sums.reshaped({shape[0], shape.product(2), shape[1]});
  return transpose(ctx, pixels, {0, 2, 1}).reshaped(shape);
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
  const auto with_bias = [](uint32_t sum, uint32_t addend) { return sum + addend; };
  if (bias.present()) sums = detail::combine<int32_t>(ctx, with_bias, sums, by_filter(bias));
  return detail::requantize(ctx, sums, x.scale.reshaped({}), by_filter(weights.scale), scale,
                            zero_point);
}

}  // namespace onnxconv
