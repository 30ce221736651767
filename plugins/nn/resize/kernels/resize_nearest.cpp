#include "onnxconv/kernels/resize_nearest.hpp"

#include <cmath>

namespace onnxconv::resizing {
namespace {

double round_position(double x, ResizeRounding rounding, double scale) {
  switch (rounding) {
    case ResizeRounding::round_prefer_floor:
      return std::ceil(x - 0.5);
    case ResizeRounding::round_prefer_ceil:
      return std::floor(x + 0.5);
    case ResizeRounding::floor:
      return std::floor(x);
    case ResizeRounding::ceil:
      return std::ceil(x);
    case ResizeRounding::by_scale:
      break;
  }
  return scale < 1 ? std::ceil(x) : std::floor(x);
}

int64_t nearest(const Axis& axis, int64_t position, const ResizeOptions& options) {
  if (!axis.changes()) return position;
  if (axis.is_outside(position, options.grid)) return NearestRows::outside;
  // Other runtimes calculate in float, which decides the side to which a tie falls.
  const bool fits_float = max_dim(axis.input, axis.output) < (1 << 20);
  const double x = fits_float ? axis.source<float>(position, options.grid)
                              : axis.source<double>(position, options.grid);
  const double whole = round_position(x, options.rounding, axis.scale);
  return whole > 0 ? static_cast<int64_t>(std::min(whole, static_cast<double>(axis.input - 1))) : 0;
}

}  // namespace

ONNXCONV_SHARED NearestRows::NearestRows(Context& ctx, const Shape& input, const Axes& axes,
                                         const ResizeOptions& options)
    : last_(input.size() - 1) {
  for (; last_ > 0 && !axes.each[last_].changes(); --last_) {
    block_size_ *= input[last_];
  }
  const Shape strides = dense_strides(input);
  for (int i = 0; i <= last_; ++i) {
    const Tensor<int64_t> offsets = ctx.allocate<int64_t>({axes.shape[i]});
    for (int64_t position = 0; position < offsets.size(); ++position) {
      const int64_t index = nearest(axes.each[i], position, options);
      offsets[position] = index == outside || i == last_ ? index : index * strides[i];
      has_gaps_ = has_gaps_ || (index == outside && i == last_);
    }
    offsets_[i] = offsets;
  }
  doubles_ = block_size_ == 1 && axes.shape[last_] % 2 == 0;
  for (int64_t position = 0; doubles_ && position < axes.shape[last_]; ++position) {
    doubles_ = offsets_[last_][position] == position / 2;
  }
}

ONNXCONV_SHARED int64_t NearestRows::row_offset(int64_t row) const {
  int64_t total = 0;
  for (int i = last_ - 1; i >= 0; --i) {
    const int64_t offset = offsets_[i][row % offsets_[i].size()];
    if (offset == outside) return outside;
    total += offset;
    row /= offsets_[i].size();
  }
  return total;
}

}  // namespace onnxconv::resizing
