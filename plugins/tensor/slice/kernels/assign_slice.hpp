// `data[cuts] = values`, in place if nothing else refers to the data.
#pragma once

#include "onnxconv/kernels/slice.hpp"

namespace onnxconv {

// onnxconv-names: fill_slice() -> patched
/// The values broadcast to the shape of the slice.
template <class T>
Tensor<T> fill_slice(Context& ctx, View<T> data, std::initializer_list<Cut> cuts, View<T> values) {
  const detail::Sliced part(data.shape(), {cuts.begin(), cuts.size()});
  const Rows<2> rows(part.shape, {part.strides, broadcast_strides(values.shape(), part.shape)});
  Tensor<T> result = ctx.writable(std::move(data));
  const int64_t length = rows.length();
  const int64_t to_step = rows.step(0);
  const int64_t from_step = rows.step(1);
  rows.visit(0, rows.count(), [&](int64_t, const auto& offsets) {
    T* to = result.data() + part.offset + offsets[0];
    const T* from = values.data() + offsets[1];
    if (to_step == 1 && from_step == 1) {
      std::copy_n(from, length, to);
      return;
    }
    for (int64_t i = 0; i < length; ++i) {
      to[i * to_step] = from[i * from_step];
    }
  });
  return result;
}

template <class T>
Tensor<T> fill_slice(Context& ctx, View<T> data, std::initializer_list<Cut> cuts,
                     const std::type_identity_t<T>& value) {
  return fill_slice(ctx, std::move(data), cuts, View<T>(&value, {}));
}

// onnxconv-names: assign_slice() -> patched
/// The values have the shape of the slice.
template <class T>
Tensor<T> assign_slice(Context& ctx, View<T> data, std::initializer_list<Cut> cuts,
                       View<T> values) {
  const Shape shape = detail::Sliced(data.shape(), {cuts.begin(), cuts.size()}).shape;
  if (values.shape() != shape)
    fail("cannot assign ", values.shape(), " to a slice of shape ", shape);
  return fill_slice(ctx, std::move(data), cuts, std::move(values));
}

}  // namespace onnxconv
