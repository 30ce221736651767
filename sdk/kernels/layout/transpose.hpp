// Reorders the axes of a tensor.
#pragma once

#include <type_traits>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {
namespace detail {

// The shape of a transposed tensor, and the input's step along each of its axes.
struct Transposed {
  Transposed(const Shape& input, const Ints& permutation);
  bool keeps_order() const;

  Shape shape;
  Shape strides;
};

void transpose_bytes(Context& ctx, const void* from, void* to, const Transposed& layout,
                     size_t element_size);

}  // namespace detail

// onnxconv-names: transpose() -> transposed
/// Axis K of the result is the input's axis `permutation[K]`. No permutation reverses the axes.
/// The result is a view if only axes of size 1 move.
template <class T>
View<T> transpose(Context& ctx, View<T> input, const Ints& permutation = {}) {
  const detail::Transposed layout(input.shape(), permutation);
  if (input.size() == 0 || layout.keeps_order()) return input.reshaped(layout.shape);
  if constexpr (std::is_trivially_copyable_v<T>) {
    Tensor<T> result = ctx.allocate<T>(layout.shape);
    detail::transpose_bytes(ctx, input.data(), result.data(), layout, sizeof(T));
    return result;
  } else {
    return copy_strided(ctx, input.data(), layout.shape, layout.strides);
  }
}

}  // namespace onnxconv
