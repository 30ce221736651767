#include "onnxconv/kernels/quantize_channels.hpp"

namespace onnxconv::detail {
namespace {

using simd::Floats;

constexpr int64_t pair = 2 * Floats::size;

// A list, repeated until it has `length` numbers and a vector's room after them.
Tensor<float> repeated(Context& ctx, const View<float>& list, int64_t channels, int64_t length,
                       float fallback) {
  Tensor<float> result = ctx.filled<float>({length + Floats::size}, fallback);
  if (!list.present()) return result;
  if (list.size() != channels) fail(list.size(), " numbers do not suit ", channels, " channels");
  for (int64_t first = 0; first < length; first += channels) {
    std::copy(list.begin(), list.end(), &result[first]);
  }
  return result;
}

template <bool Divides>
[[gnu::flatten]] void quantize_run(const float* x, int64_t count, const float* factors,
                                   const float* shifts, float scale, CodeWriter writer,
                                   uint8_t* to) {
  const auto steps = [=](Floats numbers, int64_t i) {
    numbers = numbers * Floats::load(factors + i) + Floats::load(shifts + i);
    return Divides ? numbers / scale : numbers;
  };
  int64_t i = 0;
  for (; i + pair <= count; i += pair) {
    const int64_t next = i + Floats::size;
    writer.store(steps(Floats::load(x + i), i), steps(Floats::load(x + next), next), to + i);
  }
  for (; i < count; i += Floats::size) {
    const int64_t lanes = min_dim(Floats::size, count - i);
    writer.store(steps(Floats::load(x + i, lanes), i), to + i, lanes);
  }
}

}  // namespace

ONNXCONV_SHARED void quantize_channels(Context& ctx, const View<float>& x,
                                       const ChannelQuantization& output, CodeWriter writer,
                                       uint8_t* codes) {
  if (x.size() == 0) return;
  // Several short rows make one run, which fills its vectors.
  const int64_t channels = x.dim(-1);
  const int64_t run = channels * (channels < 8 * pair ? min_dim(pair, x.size() / channels) : 1);
  const Tensor<float> factors = repeated(ctx, output.factors, channels, run, 1);
  const Tensor<float> shifts = repeated(ctx, output.shifts, channels, run, 0);
  const auto quantize = output.scale == 1 ? quantize_run<false> : quantize_run<true>;
  const double cost = 0.1 * static_cast<double>(run);
  ctx.parallel_for(ceil_div(x.size(), run), cost, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * run; first < end * run; first += run) {
      quantize(x.data() + first, min_dim(run, x.size() - first), factors.data(), shifts.data(),
               output.scale, writer, codes + first);
    }
  });
}

}  // namespace onnxconv::detail
