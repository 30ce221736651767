#include "onnxconv/kernels/causal_conv.hpp"

#include <algorithm>

#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

using simd::Floats;

// One channel of one item: its past and then its new samples.
struct Signal {
  const float* past;
  int64_t kept;
  const float* fresh;

  float operator[](int64_t i) const { return i >= kept ? fresh[i - kept] : past[i]; }
};

struct CausalFilter {
  const float* taps;
  int64_t count;
  int64_t dilation;
  float bias;

  void apply(const Signal& x, int64_t length, float* y) const {
    const int64_t edge = min_dim(x.kept, length);
    for (int64_t t = 0; t < edge; ++t) {
      float sum = bias;
      for (int64_t k = 0; k < count; ++k) {
        sum += taps[k] * x[t + k * dilation];
      }
      y[t] = sum;
    }
    simd::sweep<float>(0, length - edge, [&](auto at) {
      Floats sum = bias;
      for (int64_t k = 0; k < count; ++k) {
        sum = multiply_add(at.load(x.fresh + k * dilation), taps[k], sum);
      }
      at.store(y + edge, sum);
    });
  }
};

}  // namespace

ONNXCONV_SHARED std::tuple<Tensor<float>, Tensor<float>> causal_conv(
    Context& ctx, View<float> x, const View<float>& weights, const CausalConvOptions& options) {
  if (x.rank() != 3 || weights.shape() != Shape{x.dim(1), 1, max_dim(weights.dim(-1), 1)} ||
      (options.bias.present() && options.bias.size() != x.dim(1))) {
    fail("cannot convolve ", x.shape(), " with weights ", weights.shape(), " and their bias");
  }
  const int64_t channels = x.dim(1);
  const int64_t length = x.dim(2);
  const int64_t taps = weights.dim(2);
  const int64_t kept = (taps - 1) * options.dilation;
  const Shape state_shape{x.dim(0), channels, kept};
  const View<float> past = options.past.present() ? options.past : ctx.filled(state_shape, 0.0F);
  if (past.shape() != state_shape)
    fail("the state is ", past.shape(), ", but must be ", state_shape);
  Tensor<float> y = ctx.allocate<float>(x.shape());
  Tensor<float> state = ctx.allocate_output<float>(state_shape);
  const double cost = static_cast<double>(taps) * (4 + 0.1 * static_cast<double>(length));
  ctx.parallel_for(x.dim(0) * channels, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin, channel = begin % channels; row < end; ++row) {
      const Signal signal{past.data() + row * kept, kept, x.data() + row * length};
      const float bias = options.bias.present() ? options.bias[channel] : 0;
      CausalFilter{&weights[channel * taps], taps, options.dilation, bias}.apply(
          signal, length, y.data() + row * length);
      for (int64_t i = 0; i < kept; ++i) {
        state[row * kept + i] = signal[length + i];
      }
      if (++channel == channels) channel = 0;
    }
    if (!options.silu) return;
    simd::sweep<float>(begin * length, end * length, [sums = y.data()](auto at) {
      at.store(sums, at.load(sums) * simd::sigmoid(at.load(sums)));
    });
  });
  return {std::move(y), std::move(state)};
}

}  // namespace onnxconv
