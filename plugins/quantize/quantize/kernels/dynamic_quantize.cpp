#include "onnxconv/kernels/dynamic_quantize.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "onnxconv/kernels/quantize.hpp"

namespace onnxconv {
namespace {

// The compiler vectorizes many running extremes side by side, but not one.
std::pair<float, float> range_with_zero(const View<float>& x) {
  constexpr int64_t lanes = 64;
  std::array<float, lanes> lows{};
  std::array<float, lanes> highs{};
  const auto include = [&](const float* values, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      lows[i] = values[i] < lows[i] ? values[i] : lows[i];
      highs[i] = values[i] > highs[i] ? values[i] : highs[i];
    }
  };
  int64_t start = 0;
  for (; start + lanes <= x.size(); start += lanes) {
    include(x.data() + start, lanes);
  }
  include(x.data() + start, x.size() - start);
  return {*std::min_element(lows.begin(), lows.end()),
          *std::max_element(highs.begin(), highs.end())};
}

}  // namespace

std::tuple<Tensor<uint8_t>, Tensor<float>, Tensor<uint8_t>> dynamic_quantize(Context& ctx,
                                                                             View<float> x) {
  const auto [lowest, highest] = range_with_zero(x);
  const float step = highest == lowest ? 1 : (highest - lowest) / 255;
  const Tensor<float> scale = scalar(ctx, step);
  const Tensor<uint8_t> zero = scalar(ctx, detail::round_saturated<uint8_t>(-lowest / step, 0));
  return {quantize<uint8_t>(ctx, std::move(x), scale, zero), scale, zero};
}

}  // namespace onnxconv
