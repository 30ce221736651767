// Fully connected layers on packed weights, of which each row picks some.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/linear.hpp"
#include "onnxconv/kernels/row_groups.hpp"

namespace onnxconv {

struct GroupedLinearOptions {
  int64_t outputs = 0;
  /// [groups, outputs]
  View<float> bias = {};
};

// onnxconv-names: grouped_linear(_, weight, chosen) -> experts
/// As grouped_matmul. The weights are [groups, 1], and then each group's packed matrix.
template <class Index>
Tensor<float> grouped_linear(Context& ctx, View<float> x, const View<float>& weights,
                             View<Index> indices, const GroupedLinearOptions& options) {
  const int64_t groups = weights.dim(0);
  if (options.bias.present() && options.bias.shape() != Shape{groups, options.outputs}) {
    fail("a bias of shape ", options.bias.shape(), " does not suit ", groups, " groups of ",
         options.outputs);
  }
  return multiply_by_groups(
      ctx, x, indices, groups, options.outputs, [&](int64_t group, View<float> rows) {
        return linear(ctx, std::move(rows), part_of_group(part_of_group(weights, group), 0),
                      {.outputs = options.outputs, .bias = part_of_group(options.bias, group)});
      });
}

}  // namespace onnxconv
