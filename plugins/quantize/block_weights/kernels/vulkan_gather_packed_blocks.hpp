// Embeddings from a table that is stored as the weights of a block_linear.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/kernels/vulkan_narrow_numbers.hpp"
#include "onnxconv/kernels/vulkan_parts.hpp"

namespace onnxconv::vulkan {

inline constexpr auto gather_packed_blocks_shader = spirv({
#include "onnxconv/kernels/vulkan_gather_packed_blocks.comp.inc"
});

struct GatherPackedBlocksOptions {
  /// The number of rows in the table.
  int64_t rows = 0;
  int64_t bits = 4;
  /// Without them, the middle code stands for zero.
  View<uint8_t> zero_points = {};
};

// onnxconv-names: gather_packed_blocks(codes, _, scales) -> embedded
/// The rows at `indices`, which may count from the end. block_packing.hpp has the layout.
template <class Index, class Real>
Tensor<Real> gather_packed_blocks(Context& ctx, const View<uint8_t>& codes,
                                  const View<Index>& indices, const View<Real>& scales,
                                  const GatherPackedBlocksOptions& options) {
  struct Parameters {
    Int count;
    Int blocks;
    Int block_size;
    Int rows;
    Int first_row;
    Int own_rows;
  };
  const int64_t bits = options.bits == 2 || options.bits == 8 ? options.bits : 4;
  const int64_t block_size = codes.dim(2) * 32 / bits;
  const BlockPacking packing{codes.dim(1) * block_size, options.rows, bits, block_size};
  const View<uint8_t>& zeros = options.zero_points;
  if (codes.size() == 0 || codes.shape() != packing.codes_shape() ||
      scales.shape() != packing.numbers_shape() ||
      (zeros.present() && zeros.shape() != scales.shape())) {
    fail("a table packed as ", codes.shape(), " does not hold ", options.rows, " rows");
  }
  Shape shape = indices.shape();
  shape.push_back(packing.inputs);
  Tensor<Real> y = ctx.allocate<Real>(shape);
  const AnyView check = ctx.index_check(options.rows);
  for_each_part(ctx, codes, panel_width, [&](const Part& panels) {
    ctx.dispatch({.shader = gather_packed_blocks_shader,
                  .constants = {number_kind<Real>(), indices.width(), bits, zeros.present()},
                  .groups = ctx.groups_for(y.size()),
                  .writes = {y, check},
                  .reads = {indices, panels.of(scales), panels.of(codes), panels.of(zeros)}},
                 Parameters{y.size(), packing.blocks(), block_size, options.rows,
                            panels.first * panel_width, panels.count * panel_width});
  });
  return y;
}

}  // namespace onnxconv::vulkan
