#include "onnxconv/kernels/scale_layout.hpp"

namespace onnxconv::detail {
namespace {

void check_scales(const Shape& data, const Shape& scales, int axis, int64_t block_size) {
  Shape expected{data[axis]};
  if (block_size > 0) {
    expected = data;
    expected[axis] = data[axis] / block_size + (data[axis] % block_size != 0 ? 1 : 0);
  }
  if (scales != expected) {
    fail("the scales of a tensor of shape ", data, " have the shape ", scales, ", not ", expected);
  }
}

}  // namespace

ONNXCONV_SHARED ScaleLayout::ScaleLayout(const Shape& data, const Shape& scales,
                                         int64_t zero_points, const QuantizeOptions& options) {
  if (zero_points != scales.product()) {
    fail("there are ", zero_points, " zero points for ", scales.product(), " scales");
  }
  if (scales.product() == 1) {
    constexpr int64_t share_of_a_thread = 4096;
    row_length_ = data.product();
    run_length_ = share_of_a_thread;
    runs_in_row_ = ceil_div(row_length_, run_length_);
    return;
  }
  const int axis = normalize_axis(options.axis, data.size());
  check_scales(data, scales, axis, options.block_size);
  if (data.product() == 0) return;

  const bool blocked = options.block_size > 0;
  const int64_t inner = data.product(axis + 1);
  rows_ = data.product(0, axis);
  row_length_ = data.product(axis);
  row_scale_step_ = blocked ? scales.product(axis) : 0;
  if (inner == 1) {
    run_length_ = blocked ? min_dim(options.block_size, row_length_) : row_length_;
    shared_ = blocked;
    scale_step_ = 1;
  } else {
    run_length_ = inner;
    shared_ = !blocked;
    runs_per_step_ = blocked ? options.block_size : 1;
    scale_step_ = blocked ? inner : 1;
  }
  runs_in_row_ = ceil_div(row_length_, run_length_);
}

}  // namespace onnxconv::detail
