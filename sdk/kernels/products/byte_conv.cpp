#include "onnxconv/kernels/byte_conv.hpp"

#include <algorithm>

#include "onnxconv/kernels/byte_depthwise.hpp"
#include "onnxconv/kernels/framed_windows.hpp"

namespace onnxconv {

ONNXCONV_SHARED void byte_conv(Context& ctx, const SlidingWindows& sliding, const QuantizedInput& x,
                               const QuantizedWeights& weights, const SumWriter& writer) {
  const bool depthwise = weights.codes.rank() == 2;
  const int64_t groups = depthwise ? 1 : weights.codes.dim(0);
  const int64_t inputs = x.bytes.dim(-1);
  FramedWindows windows{sliding, x.bytes.dim(0), inputs, depthwise || groups > 1};
  const int64_t run_count = windows.run_grid().product();
  const int64_t length = depthwise ? inputs : weights.checked_run_length(groups, run_count);
  const int64_t taps = sliding.kernel().product();
  if (length * groups * run_count != inputs * taps) {
    fail("cannot convolve ", x.bytes.shape(), " with filters for ",
         length * groups * run_count / taps, " channels");
  }
  if (!depthwise && groups == 1 && taps == 1 && !windows.padded() &&
      sliding.grid() == sliding.image()) {
    return byte_product(ctx, x, weights, writer);
  }
  Tensor<LeftByte> frame;
  if (x.left() == nullptr || windows.padded() ||
      length % (depthwise ? simd::Floats::size : 4) != 0) {
    const auto copy = [&](int64_t first, int64_t count, LeftByte* to) {
      return x.copy(first, count, to);
    };
    frame = windows.frame(ctx, static_cast<LeftByte>(x.zero_point + left_shift), byte_slack, copy);
  }
  const LeftByte* input = frame.present() ? frame.data() : x.left();
  const Tensor<int64_t> corners = windows.corners(ctx);
  const Tensor<int64_t> runs = windows.runs(ctx);
  products::LeftRows rows{
      input, corners.size(), length, {runs.begin(), runs.end()}, corners.data()};
  if (depthwise) return byte_depthwise(ctx, rows, sliding.last(), weights.codes, writer);
  const int64_t columns = weights.outputs() / groups;
  const int64_t pixels = windows.windows.image({windows.images}).product();
  const View<uint8_t> largest = largest_codes(ctx, input, pixels, inputs, rows.count);
  for (int64_t group = 0, first = 0; group < groups; ++group, first += inputs / groups) {
    rows.data = input + first;
    const int8_t* codes = weights.codes.data() + group * weights.codes.shape().product(1);
    byte_product(ctx, rows, largest.present() ? largest.part(first, {inputs / groups}) : largest,
                 {codes, group * columns, columns}, writer);
  }
}

}  // namespace onnxconv
