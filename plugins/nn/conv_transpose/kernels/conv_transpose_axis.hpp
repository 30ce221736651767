// Where a transposed convolution puts each input along one spatial axis.
#pragma once

#include "onnxconv/kernels/conv_axis.hpp"

namespace onnxconv {

/// The axis of the convolution that is transposed: its `input` is the result here, and its `output`
/// is the input here.
template <class Options>
ConvAxis conv_transpose_axis(const Options& options, int axis, int axes, int64_t size,
                             int64_t kernel) {
  ConvAxis result{.output = size,
                  .kernel = kernel,
                  .stride = options.strides.get(axis, 1),
                  .dilation = options.dilations.get(axis, 1),
                  .before = options.pads.get(axis, 0)};
  if (kernel < 1 || result.stride < 1 || result.dilation < 1 || result.before < 0) {
    fail(
        "a transposed convolution needs a positive kernel, stride and dilation, and no negative "
        "pads");
  }
  const int64_t full = result.covered() + options.output_padding.get(axis, 0);
  if (options.output_shape.empty() && options.padding == ConvPadding::given) {
    result.input = full - result.before - options.pads.get(axis + axes, 0);
  } else {
    result.input = options.output_shape.get(axis, size * result.stride);
    const int64_t total = max_dim(full - result.input, 0);
    result.before = options.padding == ConvPadding::same_upper ? total / 2 : total - total / 2;
  }
  if (result.input < 0)
    fail("a transposed convolution of ", size, " gives a size of ", result.input);
  return result;
}

}  // namespace onnxconv
