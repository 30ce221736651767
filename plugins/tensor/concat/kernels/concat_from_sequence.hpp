// Joins the tensors of a sequence.
#pragma once

#include <cstdint>
#include <span>

#include "onnxconv/kernels/concat.hpp"
#include "onnxconv/runtime/containers.hpp"

namespace onnxconv {

struct ConcatFromSequenceOptions {
  int64_t axis = 0;
  /// Stacks the tensors along an axis that they do not have yet.
  bool new_axis = false;
};

template <class T>
Tensor<T> concat_from_sequence(Context& ctx, Sequence<T> parts, ConcatFromSequenceOptions options) {
  if (options.new_axis) {
    for (View<T>& part : parts) {
      const int axis = normalize_axis(options.axis, part.rank() + 1);
      Shape shape = part.shape().slice(0, axis);
      shape.push_back(1);
      shape.append(part.shape().begin() + axis, part.shape().end());
      part = part.reshaped(shape);
    }
  }
  return concat_all(ctx, std::span<const View<T>>(parts), options.axis);
}

}  // namespace onnxconv
