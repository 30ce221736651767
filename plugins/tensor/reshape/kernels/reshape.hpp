// The same elements under another shape. None of these copies. They take the context as every step
// does, so that an error finds its node.
#pragma once

#include <algorithm>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

// onnxconv-names: reshape() -> reshaped
/// Every entry of `shape` is a size, 0 included.
template <class T>
View<T> reshape(Context&, View<T> input, const Shape& shape) {
  return input.reshaped(shape);
}

struct ReshapeOptions {
  bool allow_zero = false;
};

// onnxconv-names: reshape_by_pattern() -> reshaped
/// An entry of -1 takes what the others leave. A 0 copies the input's dim, unless it is allowed.
template <class T>
View<T> reshape_by_pattern(Context&, View<T> input, const Shape& pattern,
                           ReshapeOptions options = {}) {
  Shape shape = pattern;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !options.allow_zero) shape[axis] = input.dim(axis);
  }
  if (int64_t* open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
    *open = 1;
    const int64_t others = checked_size(shape);
    if (others == 0 || input.size() % others != 0) {
      fail("cannot reshape ", input.shape(), " to ", pattern);
    }
    *open = input.size() / others;
  }
  return input.reshaped(shape);
}

// onnxconv-names: flatten() -> flat
/// A matrix whose rows are the axes before `axis`, which may be the rank.
template <class T>
View<T> flatten(Context&, View<T> input, int64_t axis) {
  const int cut = axis == input.rank() ? input.rank() : normalize_axis(axis, input.rank());
  return input.reshaped({input.shape().product(0, cut), input.shape().product(cut)});
}

// onnxconv-names: squeeze() -> squeezed
/// Drops the given axes, which must have size 1, or without any, all axes of size 1.
template <class T>
View<T> squeeze(Context&, View<T> input, const Ints& axes) {
  const Shape named = named_axes(axes, input.rank());
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t dim = input.dim(axis);
    if (named[axis] != 0 && dim != 1) fail("cannot squeeze axis ", axis, " of ", input.shape());
    if (axes.empty() ? dim != 1 : named[axis] == 0) shape.push_back(dim);
  }
  return input.reshaped(shape);
}

}  // namespace onnxconv
