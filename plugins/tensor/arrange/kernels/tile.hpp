// Repeats a tensor along its axes.
#pragma once

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

template <class T>
View<T> tile_axis(Context& ctx, View<T> input, int64_t repeats, int64_t signed_axis) {
  if (repeats == 1) return input;
  const int axis = normalize_axis(signed_axis, input.rank());
  Shape shape = input.shape();
  if (repeats < 0 || __builtin_mul_overflow(shape[axis], repeats, &shape[axis])) {
    fail("cannot repeat ", input.shape(), " ", repeats, " times");
  }
  if (checked_size(shape) == 0) return input.part(0, shape);
  const int64_t run = input.shape().product(axis);
  return copy_strided(ctx, input.data(), {input.size() / run, repeats, run}, {run, 0, 1})
      .reshaped(shape);
}

template <class T>
View<T> tile(Context& ctx, View<T> input, const Shape& repeats) {
  if (repeats.size() != input.rank()) fail("cannot tile ", input.shape(), " by ", repeats);
  // Inner axes first, so that the largest copy has the longest runs.
  for (int axis = repeats.size() - 1; axis >= 0; --axis) {
    input = tile_axis(ctx, input, repeats[axis], axis);
  }
  return input;
}

}  // namespace onnxconv
