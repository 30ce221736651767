#include "onnxconv/kernels/epilogue.hpp"

#include <algorithm>
#include <utility>

namespace onnxconv {
namespace {

// `elementwise` could do this, but then every model with a layer would have to compile that.
Tensor<float> add_broadcast(Context& ctx, View<float> sums, const View<float>& residual,
                            Clamp clamp) {
  using simd::Floats;
  const Shape shape = broadcast_shapes(sums.shape(), residual.shape());
  Tensor<float> y = shape == sums.shape() ? ctx.reuse(sums) : ctx.allocate<float>(shape);
  if (y.size() == 0) return y;
  const int64_t columns = shape.back();
  const auto row_of = [&](const View<float>& x, const Shape& strides, int64_t row) {
    const float* start = x.data();
    for (int axis = shape.size() - 2; axis >= 0; row /= shape[axis--]) {
      start += row % shape[axis] * strides[axis];
    }
    return [start, repeats = strides.back() == 0](int64_t i, int64_t count) {
      return repeats ? Floats(*start) : Floats::load(start + i, count);
    };
  };
  const Shape sum_strides = broadcast_strides(sums.shape(), shape);
  const Shape residual_strides = broadcast_strides(residual.shape(), shape);
  const auto add_rows = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const auto sum = row_of(sums, sum_strides, row);
      const auto addend = row_of(residual, residual_strides, row);
      for (int64_t i = 0; i < columns; i += Floats::size) {
        const int64_t count = std::min<int64_t>(Floats::size, columns - i);
        const Floats total = sum(i, count) + addend(i, count);
        simd::min(simd::max(total, clamp.low), clamp.high).store(&y[row * columns + i], count);
      }
    }
  };
  ctx.parallel_for(y.size() / columns, 0.2 * static_cast<double>(columns), add_rows);
  return y;
}

}  // namespace

ONNXCONV_SHARED Tensor<float> LayerResult::allocate(Context& ctx, const Shape& shape,
                                                    const View<float>& residual) {
  const bool same_shape = residual.present() && residual.shape() == shape;
  return same_shape ? ctx.reuse(residual) : ctx.allocate<float>(shape);
}

ONNXCONV_SHARED void LayerResult::prepare(const View<float>& bias) {
  if (bias.present() && bias.size() != y_.shape().back()) {
    fail("a bias of shape ", bias.shape(), " does not suit ", y_.shape().back(), " channels");
  }
  activation_.check(y_.shape().back());
  epilogue_.y = y_.data();
  epilogue_.bias = bias.data();
  if (broadcasts()) return;
  epilogue_.residual = residual_.data();
  epilogue_.clamp = clamp_;
  epilogue_.activation = activation_;
}

ONNXCONV_SHARED Tensor<float> LayerResult::finish(Context& ctx) {
  if (!broadcasts()) return std::move(y_);
  Tensor<float> y = add_broadcast(ctx, std::move(y_), residual_, clamp_);
  if (!activation_ || y.size() == 0) return y;
  const int64_t channels = y.shape().back();
  activation_.check(channels);
  const auto activate = [&](int64_t begin, int64_t end) {
    activation_(y.data() + begin * channels, end - begin, channels, channels);
  };
  ctx.parallel_for(y.size() / channels, 0.2 * static_cast<double>(channels), activate);
  return y;
}

}  // namespace onnxconv
