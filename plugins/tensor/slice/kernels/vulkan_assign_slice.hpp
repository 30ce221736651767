// `data[cuts] = values`, in place if nothing else refers to the data.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "onnxconv/kernels/slice.hpp"
#include "onnxconv/kernels/vulkan_strided.hpp"

namespace onnxconv::vulkan {

/// The values broadcast to the shape of the slice.
template <class T>
Tensor<T> fill_slice(Context& ctx, View<T> data, std::initializer_list<Cut> cuts, View<T> values) {
  const onnxconv::detail::Sliced part(data.shape(), {cuts.begin(), cuts.size()});
  Tensor<T> result = ctx.writable(std::move(data));
  copy_strided(ctx, values, result,
               {.shape = part.shape,
                .from_strides = broadcast_strides(values.shape(), part.shape),
                .to_strides = part.strides,
                .to_offset = part.offset});
  return result;
}

template <class T>
Tensor<T> fill_slice(Context& ctx, View<T> data, std::initializer_list<Cut> cuts,
                     const std::type_identity_t<T>& value) {
  return fill_slice(ctx, std::move(data), cuts, ctx.upload_later(onnxconv::View<T>(&value, {})));
}

/// The values have the shape of the slice.
template <class T>
Tensor<T> assign_slice(Context& ctx, View<T> data, std::initializer_list<Cut> cuts,
                       View<T> values) {
  const Shape shape = onnxconv::detail::Sliced(data.shape(), {cuts.begin(), cuts.size()}).shape;
  if (values.shape() != shape) {
    fail("cannot assign ", values.shape(), " to a slice of shape ", shape);
  }
  return fill_slice(ctx, std::move(data), cuts, std::move(values));
}

}  // namespace onnxconv::vulkan
