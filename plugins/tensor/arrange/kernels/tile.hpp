// Repeats a tensor along its axes.
#pragma once

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

// onnxconv-names: tile() -> tiled
template <class T>
View<T> tile(Context& ctx, View<T> input, const Shape& repeats) {
  if (repeats.size() != input.rank()) fail("cannot tile ", input.shape(), " by ", repeats);
  Shape shape = input.shape();
  int last = -1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (repeats[axis] < 0 || __builtin_mul_overflow(shape[axis], repeats[axis], &shape[axis])) {
      fail("cannot repeat ", input.shape(), " ", repeats[axis], " times");
    }
    if (repeats[axis] != 1) last = axis;
  }
  if (last < 0) return input;
  Tensor<T> result = ctx.allocate<T>(shape);
  if (result.size() == 0) return result;
  const Shape strides = dense_strides(shape);
  // The innermost axis that repeats comes from the input. The others copy the result's first tile.
  for (int axis = last; axis >= 0; --axis) {
    const int64_t run = input.shape()[axis] * strides[axis];
    const int64_t done = axis == last ? 0 : 1;
    const Shape from_strides = axis == last ? dense_strides(input.shape()) : strides;
    StridedRuns runs{input.shape().slice(0, axis), from_strides.slice(0, axis),
                     strides.slice(0, axis), run};
    runs.shape.push_back(repeats[axis] - done);
    runs.from_strides.push_back(0);
    runs.to_strides.push_back(run);
    copy_strided(ctx, axis == last ? input.data() : result.data(), result.data() + done * run,
                 runs);
  }
  return result;
}

template <class T>
View<T> tile_axis(Context& ctx, View<T> input, int64_t repeats, int64_t axis) {
  if (repeats == 1) return input;
  Shape each = Shape::filled(input.rank(), 1);
  each[normalize_axis(axis, input.rank())] = repeats;
  return tile(ctx, std::move(input), each);
}

}  // namespace onnxconv
