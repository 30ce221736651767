// A tensor that holds one value throughout.
#pragma once

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

// onnxconv-names: filled() -> blank
template <class T>
Tensor<T> filled(Context& ctx, const Shape& shape, T value) {
  return copy_strided(ctx, &value, shape, Shape::filled(shape.size(), 0));
}

}  // namespace onnxconv
