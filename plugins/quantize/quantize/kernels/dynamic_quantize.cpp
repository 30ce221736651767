#include "onnxconv/kernels/dynamic_quantize.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "onnxconv/kernels/quantize.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

// A NaN counts for nothing.
std::pair<float, float> range_with_zero(const View<float>& x) {
  using simd::Floats;
  // Two of each take turns, which hides the latency of a step.
  std::array<Floats, 2> lows{0.0F, 0.0F};
  std::array<Floats, 2> highs{0.0F, 0.0F};
  simd::sweep<float>(0, x.size(), [&](auto at) {
    const Floats read = at.load(x.data());
    const Floats values = select(read == read, read, 0.0F);  // NOLINT(misc-redundant-expression)
    lows = {lows[1], min(lows[0], values)};
    highs = {highs[1], max(highs[0], values)};
  });
  return {-max_of_lanes(-min(lows[0], lows[1])), max_of_lanes(max(highs[0], highs[1]))};
}

}  // namespace

ONNXCONV_SHARED std::tuple<Tensor<uint8_t>, Tensor<float>, Tensor<uint8_t>> dynamic_quantize(
    Context& ctx, View<float> x) {
  const auto [lowest, highest] = range_with_zero(x);
  const float step = highest == lowest ? 1 : (highest - lowest) / 255;
  const Tensor<float> scale = scalar(ctx, step);
  const Tensor<uint8_t> zero = scalar(ctx, detail::round_saturated<uint8_t>(-lowest / step, 0));
  return {quantize<uint8_t>(ctx, std::move(x), scale, zero), scale, zero};
}

}  // namespace onnxconv
