// GroupedMatMul on weights in its own layout, of any float type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/row_groups.hpp"

namespace onnxconv {

/// result[m, i] = x[m] * weights[indices[m, i]] + bias[indices[m, i]]. The weights are [groups,
/// inputs, outputs], or [groups, outputs, inputs] if they are `transposed`.
template <class T, class Index>
Tensor<T> grouped_matmul(Context& ctx, View<T> x, const View<T>& weights, View<Index> indices,
                         const std::type_identity_t<View<T>>& bias, bool transposed = false) {
  const int64_t outputs = weights.dim(transposed ? 1 : 2);
  if (bias.present() && bias.shape() != Shape{weights.dim(0), outputs}) {
    fail("a bias of shape ", bias.shape(), " does not suit weights of shape ", weights.shape());
  }
  return multiply_by_groups(ctx, x, indices, weights.dim(0), outputs,
                            [&](int64_t group, View<T> rows) {
                              return gemm(ctx, rows, part_of_group(weights, group),
                                          part_of_group(bias, group), {.transpose_b = transposed});
                            });
}

}  // namespace onnxconv
