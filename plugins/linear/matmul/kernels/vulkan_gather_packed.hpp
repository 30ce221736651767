// Embeddings from a table that is stored as the weights of a linear layer.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/gather_packed.hpp"
#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/vulkan_parts.hpp"
#include "onnxconv/kernels/vulkan_picks.hpp"

namespace onnxconv::vulkan {

inline constexpr auto gather_packed_shader = spirv({
#include "onnxconv/kernels/vulkan_gather_packed.comp.inc"
});

// onnxconv-names: gather_packed(weight) -> embedded
/// The rows at `indices`, which may count from the end, of a table packed as
/// [rows / 16][length][16].
template <class T, class Index>
Tensor<T> gather_packed(Context& ctx, const View<T>& table, View<Index> indices,
                        const GatherPackedOptions& options) {
  struct Parameters {
    Int count;
    Int row_length;
    Int rows;
    Int first_row;
    Int own_rows;
  };
  if (table.rank() != 3 || table.dim(2) != panel_width ||
      options.rows > table.dim(0) * panel_width) {
    fail("a table packed as ", table.shape(), " does not hold ", options.rows, " rows");
  }
  Shape shape = indices.shape();
  shape.push_back(table.dim(1));
  Tensor<T> y = ctx.allocate<T>(shape);
  if (y.size() == 0) check_indices(ctx, indices, options.rows);
  const AnyView check = ctx.index_check(options.rows);
  for_each_part(ctx, table, panel_width, [&](const Part& panels) {
    ctx.dispatch({.shader = gather_packed_shader,
                  .constants = {table.width(), indices.width()},
                  .groups = ctx.groups_for(y.size()),
                  .writes = {y, check},
                  .reads = {indices, panels.of(table)}},
                 Parameters{y.size(), table.dim(1), options.rows, panels.first * panel_width,
                            panels.count * panel_width});
  });
  return y;
}

}  // namespace onnxconv::vulkan
