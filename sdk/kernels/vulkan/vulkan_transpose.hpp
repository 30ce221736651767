// Reorders the axes of a tensor.
#pragma once

#include <algorithm>

#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {
namespace moves {

inline constexpr auto transpose_shader = spirv({
#include "onnxconv/kernels/vulkan_transpose.comp.inc"
});

inline StridedCopy transposed(const Shape& input, const Ints& permutation) {
  const int rank = input.size();
  if (!permutation.empty() && permutation.size() != rank) {
    fail("the permutation ", permutation, " does not suit the shape ", input);
  }
  axis_flags(permutation, rank);
  const Shape input_strides = dense_strides(input);
  Shape shape;
  Shape strides;
  for (int i = 0; i < rank; ++i) {
    const int axis = normalize_axis(permutation.get(i, rank - 1 - i), rank);
    shape.push_back(input[axis]);
    strides.push_back(input_strides[axis]);
  }
  return {shape, strides};
}

// The copy must be merged, and have at least two axes.
inline void transpose_words(Context& ctx, const AnyView& from, const AnyView& to,
                            const StridedCopy& copy) {
  constexpr int64_t side = 32;
  const int last = copy.shape.size() - 1;
  const int64_t dense = std::ranges::find(copy.from_strides, 1) - copy.from_strides.begin();
  const int64_t rows = copy.shape[dense];
  const int64_t columns = copy.shape[last];
  // A narrow matrix would leave most of a tile idle, and its few lines stay in the cache anyway.
  if (dense == last || min_dim(rows, columns) < side / 4) return copy_strided(ctx, from, to, copy);
  Shape matrices = copy.shape.slice(0, last);
  matrices[dense] = 1;
  struct Parameters {
    Int rows, columns, from_stride, to_stride, rank;
    AxisInts shape, from_strides, to_strides;
  };
  ctx.dispatch({.shader = transpose_shader,
                .constants = {to.width(), side},
                .groups = matrices.product() * ceil_div(rows, side) * ceil_div(columns, side),
                .writes = {to},
                .reads = {from}},
               Parameters{rows, columns, copy.from_strides[last], copy.to_strides[dense], last,
                          matrices, copy.from_strides, copy.to_strides});
}

}  // namespace moves

/// Axis K of the result is the input's axis `permutation[K]`. No permutation reverses the axes.
/// The result is a view if only axes of size 1 move.
template <class T>
View<T> transpose(Context& ctx, View<T> input, const Ints& permutation = {}) {
  const StridedCopy layout = moves::transposed(input.shape(), permutation);
  const StridedCopy copy = layout.merged();
  if (input.size() == 0 || copy.shape.size() == 1) return input.reshaped(layout.shape);
  Tensor<T> result = ctx.allocate<T>(layout.shape);
  moves::transpose_words(ctx, input, result, copy);
  return result;
}

}  // namespace onnxconv::vulkan
