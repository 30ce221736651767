#include "onnxconv/kernels/slice.hpp"

#include <algorithm>

namespace onnxconv::detail {
namespace {

// An empty axis has `high` below `low`, and then gives `high`.
int64_t position(int64_t bound, int64_t size, int64_t low, int64_t high) {
  return std::min(std::max(bound < 0 ? bound + size : bound, low), high);
}

}  // namespace

ONNXCONV_SHARED Sliced::Sliced(const Shape& input, std::span<const Cut> cuts)
    : shape(input), strides(dense_strides(input)) {
  Shape seen = Shape::filled(input.size(), 0);
  for (const Cut& cut : cuts) {
    const int axis = normalize_axis(cut.axis, input.size());
    if (seen[axis]++ != 0) fail("a slice repeats the axis ", axis);
    if (cut.step == 0) fail("the step of a slice must not be 0");
    const int64_t size = input[axis];
    const int64_t step = std::clamp(cut.step, -size - 1, size + 1);
    const int64_t last = step > 0 ? size : size - 1;
    const int64_t start = position(cut.start, size, 0, last);
    const int64_t end = position(cut.end, size, step > 0 ? 0 : -1, last);
    shape[axis] = max_dim(-floor_div(start - end, step), 0);
    offset += start * strides[axis];
    strides[axis] *= step;
  }
}

ONNXCONV_SHARED bool Sliced::is_dense() const {
  int64_t expected = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

}  // namespace onnxconv::detail
