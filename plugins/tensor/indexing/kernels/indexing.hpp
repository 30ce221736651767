// Reading and writing at positions that a tensor of indices gives. Indices may count from the end.
#pragma once

#include <algorithm>
#include <type_traits>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

/// How an update combines with what is there. Updates apply in order, so `none` keeps the last.
enum class ScatterReduction : uint8_t { none, add, mul, max, min };

struct IndexingOptions {
  int64_t axis = 0;
  int64_t batch_dims = 0;
  ScatterReduction reduction = ScatterReduction::none;
};

namespace detail {

template <class T>
T scatter_combine(ScatterReduction reduction, Compute<T> old_value, Compute<T> update) {
  // Unsigned, so that integers wrap round.
  using Wide = std::conditional_t<is_float<T>, Compute<T>, uint64_t>;
  const auto a = static_cast<Wide>(old_value);
  const auto b = static_cast<Wide>(update);
  if (reduction == ScatterReduction::add) return static_cast<T>(a + b);
  if (reduction == ScatterReduction::mul) {
    const Wide product = a * b;
    return static_cast<T>(product);
  }
  const bool wins = reduction == ScatterReduction::max ? update > old_value : update < old_value;
  // NOLINTNEXTLINE(misc-redundant-expression): a NaN comes through
  return static_cast<T>(wins || b != b ? update : old_value);
}

template <class T>
void scatter_run(ScatterReduction reduction, const T* updates, int64_t count, T* target) {
  if (reduction == ScatterReduction::none && count == 1) {
    *target = *updates;
  } else if (reduction == ScatterReduction::none) {
    std::copy_n(updates, count, target);
  } else if constexpr (std::is_arithmetic_v<Compute<T>>) {
    // Only a loop that knows its reduction is vectorised, and sums are the common one.
    const bool adds = reduction == ScatterReduction::add;
    for (int64_t i = 0; adds && i < count; ++i) {
      target[i] = scatter_combine<T>(ScatterReduction::add, target[i], updates[i]);
    }
    for (int64_t i = 0; !adds && i < count; ++i) {
      target[i] = scatter_combine<T>(reduction, target[i], updates[i]);
    }
  } else {
    fail("a scatter can only replace strings");
  }
}

// All is a parameter, so that the compiler knows that no store of the body changes it.
template <class Index, class Body>
void visit_row(const Index* indices, int64_t begin, int64_t end, int64_t offset, int64_t step,
               int64_t stride, int64_t size, Body body) {
  for (int64_t i = begin; i < end; ++i, offset += step) {
    int64_t index = indices[i];
    if (wrapping(index) >= wrapping(size)) [[unlikely]] {
      index = normalize_index(index, size);
    }
    body(i, offset + index * stride);
  }
}

// Calls `body(i, offset)` with the offset in the data of the element that index i names.
template <class Index, class Body>
void visit_elements(const Shape& data, const View<Index>& indices, int64_t signed_axis,
                    const Body& body) {
  const int axis = normalize_axis(signed_axis, data.size());
  bool fits = indices.rank() == data.size();
  for (int i = 0; fits && i < data.size(); ++i) {
    fits = i == axis || indices.dim(i) <= data[i];
  }
  if (!fits) fail("indices of shape ", indices.shape(), " do not suit data of shape ", data);
  Shape strides = dense_strides(data);
  const int64_t stride = std::exchange(strides[axis], 0);
  const int64_t size = data[axis];
  const Rows<1> rows(indices.shape(), {strides});
  const int64_t length = rows.length();
  const int64_t step = rows.step(0);
  rows.visit(0, rows.count(), [&](int64_t row, const auto& offsets) {
    visit_row(indices.data(), row * length, (row + 1) * length, offsets[0], step, stride, size,
              body);
  });
}

inline void check_updates(const Shape& found, const Shape& needed) {
  if (found != needed) fail("the updates have the shape ", found, ", but need ", needed);
}

// The shape of all the slices that the rows of `indices` name.
inline Shape slices_shape(const Shape& data, const Shape& indices, int64_t batch_dims) {
  bool fits =
      batch_dims >= 0 && batch_dims < indices.size() && batch_dims + indices.back() <= data.size();
  for (int i = 0; fits && i < batch_dims; ++i) {
    fits = indices[i] == data[i];
  }
  if (!fits) fail("indices of shape ", indices, " do not suit data of shape ", data);
  Shape shape = indices.slice(0, indices.size() - 1);
  shape.append(data.begin() + batch_dims + indices.back(), data.end());
  return shape;
}

// Calls `body(position, offset, size)` for each slice, with where it starts among the slices and in
// the data.
template <class Index, class Body>
void visit_slices(const Shape& data, const View<Index>& indices, int batch_dims, const Body& body) {
  const auto depth = static_cast<int>(indices.dim(-1));
  const int64_t size = data.product(batch_dims + depth);
  const int64_t batches = data.product(0, batch_dims);
  const int64_t count = indices.shape().product(batch_dims, indices.rank() - 1);
  for (int64_t batch = 0, slice = 0; batch < batches; ++batch) {
    for (int64_t i = 0; i < count; ++i, ++slice) {
      int64_t offset = batch;
      for (int k = 0; k < depth; ++k) {
        const int64_t dim = data[batch_dims + k];
        offset = offset * dim + normalize_index(indices[slice * depth + k], dim);
      }
      body(slice * size, offset * size, size);
    }
  }
}

}  // namespace detail

/// Each index takes the place of its own position along the axis.
template <class T, class Index>
Tensor<T> gather_elements(Context& ctx, View<T> data, View<Index> indices,
                          IndexingOptions options = {}) {
  Tensor<T> result = ctx.allocate<T>(indices.shape());
  const auto read = [to = result.data(), from = data.data()](int64_t i, int64_t offset) {
    to[i] = from[offset];
  };
  detail::visit_elements(data.shape(), indices, options.axis, read);
  return result;
}

template <class T, class Index>
Tensor<T> scatter_elements(Context& ctx, View<T> data, View<Index> indices, View<T> updates,
                           IndexingOptions options = {}) {
  detail::check_updates(updates.shape(), indices.shape());
  Tensor<T> result = ctx.writable(std::move(data));
  const auto write = [options, from = updates.data(), to = result.data()](int64_t i,
                                                                          int64_t offset) {
    detail::scatter_run(options.reduction, from + i, 1, to + offset);
  };
  detail::visit_elements(result.shape(), indices, options.axis, write);
  return result;
}

// onnxconv-names: gather_nd() -> gathered
/// Each row of `indices` names a slice by its leading coordinates, after those of the batch.
template <class T, class Index>
Tensor<T> gather_nd(Context& ctx, View<T> data, View<Index> indices, IndexingOptions options = {}) {
  Tensor<T> result =
      ctx.allocate<T>(detail::slices_shape(data.shape(), indices.shape(), options.batch_dims));
  detail::visit_slices(data.shape(), indices, static_cast<int>(options.batch_dims),
                       [&](int64_t position, int64_t offset, int64_t size) {
                         std::copy_n(data.data() + offset, size, result.data() + position);
                       });
  return result;
}

template <class T, class Index>
Tensor<T> scatter_nd(Context& ctx, View<T> data, View<Index> indices, View<T> updates,
                     IndexingOptions options = {}) {
  detail::check_updates(updates.shape(), detail::slices_shape(data.shape(), indices.shape(), 0));
  Tensor<T> result = ctx.writable(std::move(data));
  const auto write = [&](int64_t position, int64_t offset, int64_t size) {
    detail::scatter_run(options.reduction, updates.data() + position, size, result.data() + offset);
  };
  detail::visit_slices(result.shape(), indices, 0, write);
  return result;
}

}  // namespace onnxconv
