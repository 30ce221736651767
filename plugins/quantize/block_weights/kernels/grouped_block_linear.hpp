// Fully connected layers on narrow weights, of which each row picks some.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/block_linear.hpp"
#include "onnxconv/kernels/row_groups.hpp"

namespace onnxconv {

/// As block_linear for each row of x and each group that its row of `indices` names. The weights
/// are those of one layer with the outputs of all the groups, each padded to whole panels. The bias
/// is [groups, outputs].
template <class Index>
Tensor<float> grouped_block_linear(Context& ctx, View<float> x, const View<uint8_t>& codes,
                                   const BlockNumbers& scales, View<Index> indices,
                                   const BlockLinearOptions& options) {
  const int64_t panels = ceil_div(options.outputs, panel_width);
  const int64_t groups = codes.dim(0) / panels;
  const View<uint8_t> by_group =
      codes.reshaped({groups, panels, codes.dim(1), codes.dim(2), codes.dim(3)});
  return multiply_by_groups(
      ctx, x, indices, groups, options.outputs, [&](int64_t group, View<float> rows) {
        BlockLinearOptions own = options;
        own.zero_points = options.zero_points.part(group, groups);
        own.bias = part_of_group(options.bias, group);
        return block_linear(ctx, std::move(rows), part_of_group(by_group, group),
                            scales.part(group, groups), own);
      });
}

}  // namespace onnxconv
