// Reading and replacing at positions that a tensor of indices gives. Each op first turns the
// indices into the numbers of runs of the data.
#pragma once

#include <utility>

#include "onnxconv/kernels/indexing.hpp"
#include "onnxconv/kernels/vulkan_picks.hpp"

namespace onnxconv::vulkan {
namespace moves {

inline constexpr auto positions_shader = spirv({
#include "onnxconv/kernels/vulkan_positions.comp.inc"
});
inline constexpr auto last_updates_shader = spirv({
#include "onnxconv/kernels/vulkan_last_updates.comp.inc"
});
inline constexpr auto scatter_shader = spirv({
#include "onnxconv/kernels/vulkan_scatter.comp.inc"
});

// Runs of data that is taken for [runs, length].
struct Positions {
  View<int32_t> numbers;
  int64_t runs;
  int64_t length;
};

// The indices are rows of coordinates along axes with these `sizes` and `steps`. Row (i, j, ...) of
// `rows` counts from the run `i * strides[0] + ...`.
inline View<int32_t> number_runs(Context& ctx, const AnyView& indices, const Shape& rows,
                                 const Shape& strides, const Shape& sizes, const Shape& steps) {
  Tensor<int32_t> numbers = ctx.allocate<int32_t>(rows);
  struct Parameters {
    Int count, depth, coordinate, size, stride, rank;
    AxisInts shape, strides;
  };
  for (int k = 0; k == 0 || k < sizes.size(); ++k) {
    const AnyView check = ctx.index_check(sizes.get(k, 1));
    ctx.dispatch({.shader = positions_shader,
                  .constants = {0, indices.width()},
                  .groups = ctx.groups_for(numbers.size()),
                  .writes = {numbers, check},
                  .reads = {indices}},
                 Parameters{numbers.size(), sizes.size(), k, sizes.get(k, 1), steps.get(k, 0),
                            rows.size(), rows, strides});
  }
  return numbers;
}

inline Positions locate_elements(Context& ctx, const Shape& data, const AnyView& indices,
                                 int64_t signed_axis) {
  const int axis = normalize_axis(signed_axis, data.size());
  bool fits = indices.rank() == data.size();
  for (int i = 0; fits && i < data.size(); ++i) {
    fits = i == axis || indices.dim(i) <= data[i];
  }
  if (!fits) fail("indices of shape ", indices.shape(), " do not suit data of shape ", data);
  Shape strides = dense_strides(data);
  const int64_t step = std::exchange(strides[axis], 0);
  return {number_runs(ctx, indices, indices.shape(), strides, {data[axis]}, {step}), data.product(),
          1};
}

// The shapes must have passed `slices_shape`.
inline Positions locate_slices(Context& ctx, const Shape& data, const AnyView& indices,
                               int batch_dims) {
  const int end = batch_dims + static_cast<int>(indices.dim(-1));
  const Shape sizes = data.slice(batch_dims, end);
  const Shape rows{data.product(0, batch_dims),
                   indices.shape().product(batch_dims, indices.rank() - 1)};
  return {number_runs(ctx, indices, rows, {sizes.product(), 0}, sizes, dense_strides(sizes)),
          data.product(0, end), data.product(end)};
}

template <class T>
Tensor<T> read_runs(Context& ctx, const View<T>& data, const Positions& at, const Shape& shape) {
  Tensor<T> result = ctx.allocate<T>(shape);
  copy_picked(ctx, data.reshaped({at.runs, at.length}), 0, at.numbers, result);
  return result;
}

inline void write_runs(Context& ctx, const AnyView& updates, const Positions& at,
                       const AnyView& data) {
  if (data.size() == 0 || updates.size() == 0) return;
  const Tensor<int32_t> last_updates = ctx.zeros<int32_t>({at.runs});
  ctx.dispatch({.shader = last_updates_shader,
                .groups = ctx.groups_for(at.numbers.size()),
                .writes = {last_updates},
                .reads = {at.numbers}},
               Int(at.numbers.size()));
  const int64_t run_bytes = at.length * data.width();
  const int64_t word = widest_word(run_bytes);
  const int64_t count = updates.bytes() / word;
  struct Parameters {
    Int count, run;
  };
  ctx.dispatch({.shader = scatter_shader,
                .constants = {word},
                .groups = ctx.groups_for(count),
                .writes = {data},
                .reads = {updates, at.numbers, last_updates}},
               Parameters{count, run_bytes / word});
}

}  // namespace moves

template <class T, class Index>
Tensor<T> gather_elements(Context& ctx, View<T> data, View<Index> indices,
                          IndexingOptions options = {}) {
  const moves::Positions at = moves::locate_elements(ctx, data.shape(), indices, options.axis);
  return moves::read_runs(ctx, data, at, indices.shape());
}

template <class T, class Index>
Tensor<T> gather_nd(Context& ctx, View<T> data, View<Index> indices, IndexingOptions options = {}) {
  const Shape shape =
      onnxconv::detail::slices_shape(data.shape(), indices.shape(), options.batch_dims);
  const moves::Positions at =
      moves::locate_slices(ctx, data.shape(), indices, static_cast<int>(options.batch_dims));
  return moves::read_runs(ctx, data, at, shape);
}

/// Without a reduction. Of several updates for one element, the last counts.
template <class T, class Index>
Tensor<T> scatter_elements(Context& ctx, View<T> data, View<Index> indices, View<T> updates,
                           IndexingOptions options = {}) {
  onnxconv::detail::check_updates(updates.shape(), indices.shape());
  const moves::Positions at = moves::locate_elements(ctx, data.shape(), indices, options.axis);
  Tensor<T> result = ctx.writable(std::move(data));
  moves::write_runs(ctx, updates, at, result);
  return result;
}

/// Likewise.
template <class T, class Index>
Tensor<T> scatter_nd(Context& ctx, View<T> data, View<Index> indices, View<T> updates) {
  onnxconv::detail::check_updates(updates.shape(),
                                  onnxconv::detail::slices_shape(data.shape(), indices.shape(), 0));
  const moves::Positions at = moves::locate_slices(ctx, data.shape(), indices, 0);
  Tensor<T> result = ctx.writable(std::move(data));
  moves::write_runs(ctx, updates, at, result);
  return result;
}

}  // namespace onnxconv::vulkan
