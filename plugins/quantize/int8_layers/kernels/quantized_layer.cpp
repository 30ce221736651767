#include "onnxconv/kernels/quantized_layer.hpp"

namespace onnxconv {
namespace {

// Fills `count` entries from a list that has as many, or one, or is left out.
template <class T, class To>
void spread(const View<T>& list, int64_t count, To* to, const char* what) {
  if (list.size() == count) {
    std::copy_n(list.data(), count, to);
  } else if (list.size() == 1) {
    std::fill_n(to, count, list[0]);
  } else if (list.present()) {
    fail(what, " of shape ", list.shape(), " cannot serve ", count, " outputs");
  }
}

}  // namespace

int64_t QuantizedWeights::checked_run_length(int64_t groups, int64_t runs) const {
  const int64_t length = run_length > 0 ? run_length : 4 * codes.dim(-2);
  const Shape expected{groups, ceil_div(outputs() / max_dim(groups, 1), panel_width), runs,
                       ceil_div(length, 4), 4 * panel_width};
  if (codes.size() == 0 || codes.shape() != expected || outputs() % groups != 0) {
    fail("the weights are packed as ", codes.shape(), ", not as ", expected);
  }
  return length;
}

detail::ColumnLists::ColumnLists(Context& ctx, const QuantizedInput& x,
                                 const QuantizedWeights& weights, const View<float>& bias,
                                 float output_scale) {
  const int64_t count = weights.outputs();
  const int64_t room = count + panel_width;
  integers_ = ctx.filled<int32_t>({2, room}, 0);
  floats_ = ctx.filled<float>({2, room}, 0);
  int32_t* const offsets = integers_.data();
  float* const scales = floats_.data();
  float* const shifts = scales + room;
  spread(weights.bias, count, offsets, "a bias");
  spread(weights.zero_points, count, offsets + room, "zero points");
  spread(weights.scales, count, scales, "scales");
  spread(bias, count, shifts, "a bias");
  const int32_t zero = x.zero_point;
  std::transform(offsets, offsets + count, weights.sums.begin(), offsets,
                 [zero](uint32_t offset, uint32_t sum) { return offset - zero * sum; });
  using simd::Floats;
  for (int64_t i = 0; i < count; i += Floats::size) {
    (Floats::load(scales + i) * x.scale / output_scale).store(scales + i);
    (Floats::load(shifts + i) / output_scale).store(shifts + i);
  }
  writer = {.offsets = offsets,
            .scales = scales,
            .shifts = shifts,
            .weight_zeros = weights.zero_points.present() ? offsets + room : nullptr,
            .stride = count};
}

}  // namespace onnxconv
