// Reverses the start of each sequence of a batch, and leaves the padding after it.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct ReverseSequenceOptions {
  /// Whether the first two axes are batch and time, and not the other way round.
  bool batch_first = false;
};

template <class T>
Tensor<T> reverse_sequence(Context& ctx, View<T> input, View<int64_t> lengths,
                           ReverseSequenceOptions options = {}) {
  const int batch_axis = options.batch_first ? 0 : 1;
  const int64_t batch = input.dim(batch_axis);
  const int64_t steps = input.dim(1 - batch_axis);
  if (lengths.size() != batch)
    fail("there are ", lengths.size(), " lengths for a batch of ", batch);
  const Shape strides = dense_strides(input.shape());
  const int64_t step = strides[1 - batch_axis];
  Tensor<T> result = ctx.writable(std::move(input));
  for (int64_t sample = 0; sample < batch; ++sample) {
    const int64_t length = lengths[sample];
    if (length < 0 || length > steps) fail("the length ", length, " is not from 0 to ", steps);
    for (int64_t time = 0; time < length / 2; ++time) {
      T* early = result.data() + sample * strides[batch_axis] + time * step;
      std::swap_ranges(early, early + strides[1], early + (length - 1 - 2 * time) * step);
    }
  }
  return result;
}

}  // namespace onnxconv
