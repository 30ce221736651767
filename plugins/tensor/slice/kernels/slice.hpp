// Evenly spaced entries of some axes. The result is a view if its elements lie together.
#pragma once

#include <initializer_list>
#include <span>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

/// `start:end:step` on one axis. The bounds may count from the end, and are clamped.
struct Cut {
  int64_t axis = 0;
  int64_t start = 0;
  int64_t end = INT64_MAX;
  int64_t step = 1;
};

namespace detail {

// Where the elements of a slice lie in the input.
struct Sliced {
  Sliced(const Shape& input, std::span<const Cut> cuts);
  bool is_dense() const;

  int64_t offset = 0;
  Shape shape;
  Shape strides;
};

}  // namespace detail

template <class T>
View<T> slice_all(Context& ctx, const View<T>& input, std::span<const Cut> cuts) {
  const detail::Sliced part(input.shape(), cuts);
  if (part.shape.product() == 0) return input.part(0, part.shape);
  if (part.is_dense()) return input.part(part.offset, part.shape);
  return copy_strided(ctx, input.data() + part.offset, part.shape, part.strides);
}

// onnxconv-names: slice() -> sliced
template <class T>
View<T> slice(Context& ctx, View<T> input, Cut cut) {
  return slice_all(ctx, input, {&cut, 1});
}

// An array, since g++ 12 would take `{.axis = 0, .end = n}` for an initializer_list too.
template <class T, size_t Count>
View<T> slice(Context& ctx, View<T> input, const Cut (&cuts)[Count]) {  // NOLINT(*-c-arrays)
  return slice_all(ctx, input, cuts);
}

/// The same from ONNX's lists. The axes default to the first ones, and the steps to 1.
template <class T>
View<T> slice(Context& ctx, View<T> input, const Shape& starts, const Shape& ends,
              const Shape& axes, const Shape& steps) {
  const int count = starts.size();
  if (ends.size() != count || (!axes.empty() && axes.size() != count) ||
      (!steps.empty() && steps.size() != count)) {
    fail("the starts, ends, axes and steps of a slice must be equally many");
  }
  std::array<Cut, max_rank> cuts;
  for (int i = 0; i < count; ++i) {
    cuts[i] = {axes.get(i, i), starts[i], ends[i], steps.get(i, 1)};
  }
  return slice_all(ctx, input, std::span(cuts).first(count));
}

}  // namespace onnxconv
