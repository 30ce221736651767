// Where a transposed convolution puts each input along one spatial axis.
#pragma once

#include "onnxconv/kernels/conv_axis.hpp"

namespace onnxconv {

/// The axis of the convolution that is transposed: its `input` is the result here, and its `output`
/// is the input here.
template <class Options>
ConvAxis conv_transpose_axis(const Options& options, int axis, int axes, int64_t size,
                             int64_t kernel) {
  ConvAxis result = ConvAxis::of(options, axis, axes, kernel);
  result.output = size;
  const int64_t full = result.covered() + options.output_padding.get(axis, 0);
  if (options.output_shape.empty() && options.padding == ConvPadding::given) {
    result.input = full - result.before - result.after;
  } else {
    result.input = options.output_shape.get(axis, size * result.stride);
    result.pad_to(full, options.padding);
  }
  if (result.input < 0)
    fail("a transposed convolution of ", size, " gives a size of ", result.input);
  return result;
}

}  // namespace onnxconv
