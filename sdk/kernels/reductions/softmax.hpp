// Softmax and its relatives, for float and double.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct SoftmaxOptions {
  int64_t axis = -1;
  /// Whether the axes after `axis` count as part of it, as they do before opset 13.
  bool flatten = false;
};

/// exp(x) / sum(exp(x)) along an axis. Elements that are all -infinity give NaN.
template <class T>
Tensor<T> softmax(Context& ctx, View<T> input, const SoftmaxOptions& options = {});

/// The logarithm of softmax.
template <class T>
Tensor<T> log_softmax(Context& ctx, View<T> input, const SoftmaxOptions& options = {});

/// 1 for the first of the largest elements along an axis, and 0 for the others.
template <class T>
Tensor<T> hardmax(Context& ctx, View<T> input, const SoftmaxOptions& options = {});

/// The softmax of `count` adjacent elements, in place.
template <class T>
void softmax_row(T* row, int64_t count);

}  // namespace onnxconv
