// Softmax and its logarithm, for float and double.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv {

struct SoftmaxOptions {
  int64_t axis = -1;
  /// Whether the axes after `axis` count as part of it, as they do before opset 13.
  bool flatten = false;

  Lines lines_of(const Shape& shape) const {
    const int first = normalize_axis(axis, shape.size());
    const int last = flatten ? shape.size() : first + 1;
    return {shape.product(0, first), shape.product(first, last), shape.product(last)};
  }
};

// onnxconv-names: softmax() -> shares
/// exp(x) / sum(exp(x)) along an axis. Elements that are all -infinity give NaN.
template <class T>
Tensor<T> softmax(Context& ctx, View<T> input, const SoftmaxOptions& options = {});

/// The logarithm of softmax.
template <class T>
Tensor<T> log_softmax(Context& ctx, View<T> input, const SoftmaxOptions& options = {});

/// The softmax of `count` adjacent elements, in place.
template <class T>
void softmax_row(T* row, int64_t count);

}  // namespace onnxconv
