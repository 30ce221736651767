// Copies elements that lie at arbitrary steps: transposed, sliced or broadcast.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {

/// Element (i, j, ...) of a copy is `offset + i * strides[0] + ...` elements in, on either side.
struct StridedCopy {
  Shape shape;
  Shape from_strides;
  Shape to_strides = dense_strides(shape);
  int64_t from_offset = 0;
  int64_t to_offset = 0;

  /// The same copy over as few axes as can be, and at least one.
  StridedCopy merged() const {
    StridedCopy result{{}, {}, {}, from_offset, to_offset};
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) result.add_axis(shape[axis], from_strides[axis], to_strides[axis]);
    }
    if (result.shape.empty()) result.add_axis(1, 1, 1);
    return result;
  }

  /// Whether the last axis is dense on both sides.
  bool has_runs() const { return from_strides.back() == 1 && to_strides.back() == 1; }

 private:
  void add_axis(int64_t size, int64_t from_stride, int64_t to_stride) {
    if (!shape.empty() && from_strides.back() == from_stride * size &&
        to_strides.back() == to_stride * size) {
      shape.back() *= size;
      from_strides.back() = from_stride;
      to_strides.back() = to_stride;
      return;
    }
    shape.push_back(size);
    from_strides.push_back(from_stride);
    to_strides.push_back(to_stride);
  }
};

namespace moves {

inline constexpr auto strided_shader = spirv({
#include "onnxconv/kernels/vulkan_strided.comp.inc"
});

// Makes a copy that has runs count the widest words that it can, and gives their bytes.
inline int64_t count_in_words(StridedCopy& copy, int width) {
  const int last = copy.shape.size() - 1;
  int64_t multiples = copy.shape[last] | copy.from_offset | copy.to_offset;
  for (int axis = 0; axis < last; ++axis) {
    multiples |= copy.from_strides[axis] | copy.to_strides[axis];
  }
  const int64_t elements = widest_word(multiples * width) / width;
  for (int axis = 0; axis < last; ++axis) {
    copy.from_strides[axis] /= elements;
    copy.to_strides[axis] /= elements;
  }
  copy.shape[last] /= elements;
  copy.from_offset /= elements;
  copy.to_offset /= elements;
  return elements * width;
}

}  // namespace moves

/// Copies between two tensors of one type. No element that is written may be read.
inline void copy_strided(Context& ctx, const AnyView& from, const AnyView& to,
                         const StridedCopy& layout) {
  if (layout.shape.product() == 0) return;
  StridedCopy copy = layout.merged();
  if (copy.has_runs() && copy.shape.size() == 1) {
    return ctx.copy(from, copy.from_offset, to, copy.to_offset, copy.shape[0]);
  }
  const int64_t word = copy.has_runs() ? moves::count_in_words(copy, to.width()) : to.width();
  const int64_t count = copy.shape.product();
  struct Parameters {
    Int count, rank, from_offset, to_offset;
    AxisInts shape, from_strides, to_strides;
  };
  ctx.dispatch({.shader = moves::strided_shader,
                .constants = {word},
                .groups = ctx.groups_for(count),
                .writes = {to},
                .reads = {from}},
               Parameters{count, copy.shape.size(), copy.from_offset, copy.to_offset, copy.shape,
                          copy.from_strides, copy.to_strides});
}

/// A dense tensor whose element (i, j, ...) is `x[offset + i * strides[0] + j * strides[1] + ...]`.
template <class T>
Tensor<T> copy_strided(Context& ctx, const View<T>& x, const Shape& shape, const Shape& strides,
                       int64_t offset = 0) {
  Tensor<T> result = ctx.allocate<T>(shape);
  copy_strided(ctx, x, result, {.shape = shape, .from_strides = strides, .from_offset = offset});
  return result;
}

/// Writes all of `part` into `whole`, from the entry `start` of an axis on.
inline void place_part(Context& ctx, const AnyView& part, const AnyView& whole, int axis,
                       int64_t start) {
  const Shape strides = dense_strides(whole.shape());
  copy_strided(ctx, part, whole,
               {.shape = part.shape(),
                .from_strides = dense_strides(part.shape()),
                .to_strides = strides,
                .to_offset = start * strides[axis]});
}

}  // namespace onnxconv::vulkan
