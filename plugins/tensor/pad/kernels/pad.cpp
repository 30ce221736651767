#include "onnxconv/kernels/pad.hpp"

namespace onnxconv::detail {
namespace {

int64_t wrapped(int64_t position, int64_t period) {
  // Most padding is shorter than its period, and then needs no division.
  if (position < -period || position >= period) position %= period;
  return position < 0 ? position + period : position;
}

}  // namespace

ONNXCONV_SHARED int64_t PaddedAxis::source(int64_t entry, PadMode mode) const {
  const int64_t position = entry - before;
  if (position >= 0 && position < kept) return cropped + position;
  if (mode == PadMode::constant) return -1;
  if (mode == PadMode::edge || kept == 1) return cropped + (position < 0 ? 0 : kept - 1);
  if (mode == PadMode::wrap) return cropped + wrapped(position, kept);
  const int64_t period = 2 * (kept - 1);
  const int64_t phase = wrapped(position, period);
  return cropped + std::min(phase, period - phase);
}

ONNXCONV_SHARED Padding::Padding(const Shape& input, const Ints& pads, const Ints& named,
                                 PadMode mode)
    : mode(mode), shape(input), strides(dense_strides(input)) {
  const int count = named.empty() ? input.size() : named.size();
  if (pads.size() != 2 * count)
    fail("the pads ", pads, " must be two for each of ", count, " axes");
  axis_flags(named, input.size());
  for (int axis = 0; axis < input.size(); ++axis) {
    axes[axis] = {0, input[axis], 0};
  }
  constexpr int64_t limit = int64_t{1} << 48;
  for (int i = 0; i < count; ++i) {
    const int axis = normalize_axis(named.get(i, i), input.size());
    const int64_t before = pads[i];
    const int64_t after = pads[i + count];
    if (before == 0 && after == 0) continue;
    if (std::min(before, after) < -limit || std::max(before, after) > limit ||
        input[axis] + before + after < 0) {
      fail("cannot pad ", input, " by ", pads);
    }
    shape[axis] += before + after;
    const int64_t kept = max_dim(input[axis] + min_dim(before, 0) + min_dim(after, 0), 0);
    if (kept == 0 && shape[axis] > 0 && mode != PadMode::constant) {
      fail("axis ", axis_in_model(axis), " of ", input, " has no entry left to repeat as padding");
    }
    axes[axis] = {std::clamp<int64_t>(-before, 0, input[axis]), kept,
                  std::clamp<int64_t>(before, 0, shape[axis]), true};
    last = std::max(last, axis);
  }
  if (last >= 0) input_row = input.product(last);
}

ONNXCONV_SHARED Padding::Band Padding::band_from(int64_t row) const {
  Band band{0, 1};
  // A band goes on through the axes that stay as they are, to the end of the next one's kept part.
  bool goes_on = true;
  for (int64_t axis = last - 1, inner = 1; axis >= 0; inner *= shape[axis], row /= shape[axis--]) {
    const PaddedAxis& padded = axes[axis];
    const int64_t entry = row % shape[axis];
    const int64_t source = padded.source(entry, mode);
    if (source < 0) return {-1, band.rows};
    band.source += source * strides[axis];
    if (goes_on && entry >= padded.before) {
      band.rows += max_dim(padded.before + padded.kept - entry - 1, 0) * inner;
    }
    goes_on = goes_on && !padded.changes;
  }
  return band;
}

ONNXCONV_SHARED void Padding::find_border(int64_t* sources) const {
  const PaddedAxis axis = axes[last];
  const int64_t count = border_size();
  // A long border is mostly one reflection, which is quick to list.
  if (mode == PadMode::reflect && std::max(axis.before, count - axis.before) < axis.kept) {
    for (int64_t i = 0; i < count; ++i) {
      sources[i] = axis.cropped + axis.before - i + (i < axis.before ? 0 : axis.kept - 2);
    }
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    sources[i] = axis.source(i < axis.before ? i : i + axis.kept, mode);
  }
}

}  // namespace onnxconv::detail
