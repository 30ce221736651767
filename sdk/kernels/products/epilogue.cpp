#include "onnxconv/kernels/epilogue.hpp"

#include <algorithm>
#include <utility>

namespace onnxconv {

Tensor<float> LayerResult::allocate(Context& ctx, const Shape& shape, const View<float>& residual) {
  const bool same_shape = residual.present() && residual.shape() == shape;
  return same_shape ? ctx.reuse(residual) : ctx.allocate<float>(shape);
}

void LayerResult::prepare(const View<float>& bias) {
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

Tensor<float> LayerResult::finish(Context& ctx) {
  if (!broadcasts()) return std::move(y_);
  const auto finish_sum = [](auto sum, auto residual, auto low, auto high) {
    return simd::min(simd::max(sum + residual, low), high);
  };
  Tensor<float> y = elementwise(ctx, finish_sum, std::move(y_), residual_, clamp_.low, clamp_.high);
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
