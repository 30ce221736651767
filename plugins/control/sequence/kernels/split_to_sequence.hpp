// Cuts a tensor into a sequence along an axis. The parts are views where they can be.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/runtime/containers.hpp"

namespace onnxconv {

struct SplitToSequenceOptions {
  int64_t axis = 0;
  /// The length of each part. The last may be shorter.
  int64_t length = 1;
  /// False drops the axis from parts of length 1.
  bool keepdims = true;
};

namespace detail {

template <class T>
View<T> sequence_part(Context& ctx, const View<T>& input, int axis, int64_t start, int64_t length) {
  Shape shape = input.shape();
  shape[axis] = length;
  const int64_t rows = shape.product(0, axis);
  const int64_t step = shape.product(axis + 1);
  if (rows == 1) return input.part(start * step, shape);
  Tensor<T> part = ctx.allocate<T>(shape);
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(input.data() + (row * input.dim(axis) + start) * step, length * step,
                part.data() + row * length * step);
  }
  return part;
}

}  // namespace detail

template <class T>
Sequence<T> split_to_sequence(Context& ctx, View<T> input, SplitToSequenceOptions options = {}) {
  const int axis = normalize_axis(options.axis, input.rank());
  if (options.length < 1) fail("cannot split into parts of length ", options.length);
  Shape squeezed = input.shape().slice(0, axis);
  squeezed.append(input.shape().begin() + axis + 1, input.shape().end());
  Sequence<T> parts;
  for (int64_t start = 0; start < input.dim(axis);) {
    const int64_t length = std::min(options.length, input.dim(axis) - start);
    const View<T> part = detail::sequence_part(ctx, input, axis, start, length);
    parts.push_back(options.keepdims ? part : part.reshaped(squeezed));
    start += length;
  }
  return parts;
}

/// `lengths` lists the length of each part, or is a scalar that gives it for all.
template <class T, class Index>
Sequence<T> split_to_sequence(Context& ctx, View<T> input, View<Index> lengths,
                              SplitToSequenceOptions options = {}) {
  if (lengths.rank() == 0) {
    return split_to_sequence(ctx, input, {.axis = options.axis, .length = lengths.item()});
  }
  const int axis = normalize_axis(options.axis, input.rank());
  const int64_t total = input.dim(axis);
  Sequence<T> parts;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > total - start) {
      fail("a part of length ", length, " at ", start, " does not fit a dim of ", total);
    }
    parts.push_back(detail::sequence_part(ctx, input, axis, start, length));
    start += length;
  }
  if (start != total) fail("the lengths of the parts add up to ", start, ", not to ", total);
  return parts;
}

}  // namespace onnxconv
