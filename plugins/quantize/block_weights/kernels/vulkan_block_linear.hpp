// A fully connected layer on weights of 2, 4 or 8 bits, with a scale for each block of inputs.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/kernels/code_tables.hpp"
#include "onnxconv/kernels/vulkan_dense.hpp"
#include "onnxconv/kernels/vulkan_narrow_numbers.hpp"

namespace onnxconv::vulkan {

inline constexpr auto block_linear_shader = spirv({
#include "onnxconv/kernels/vulkan_block_linear.comp.inc"
});
inline constexpr auto round_blocks_shader = spirv({
#include "onnxconv/kernels/vulkan_round_blocks.comp.inc"
});

/// Scales or zero points, [panels][blocks][panel_width], in the type that they came in.
struct BlockNumbers {
  BlockNumbers() = default;
  template <class T>
  BlockNumbers(const View<T>& numbers) : shape(numbers.shape()) {
    if (!numbers.present()) return;
    kind = number_kind<T>();
    bytes = Context::reinterpret<uint8_t>(numbers, {shape[0], shape.product(1) * numbers.width()});
  }

  int64_t kind = 0;
  Shape shape;
  /// With a row for each panel.
  View<uint8_t> bytes;
};

struct BlockLinearOptions {
  /// Zero means all the packed inputs or outputs.
  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t bits = 4;
  /// Without them, the middle code stands for zero.
  BlockNumbers zero_points = {};
  /// For codes of 4 bits: what each stands for, in place of its distance from a zero point.
  const CodeTable* table = nullptr;
  /// Rounds each block of x to 8 bits.
  bool int8 = false;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

namespace detail {

inline BlockPacking checked_packing(const View<float>& x, const View<uint8_t>& codes,
                                    const BlockNumbers& scales, const BlockLinearOptions& options) {
  const int64_t bits = options.bits;
  if (bits != 2 && bits != 4 && bits != 8) fail("weights cannot have ", bits, " bits");
  const int64_t block_size = codes.dim(2) * 32 / bits;
  const BlockPacking packing{options.inputs > 0 ? options.inputs : codes.dim(1) * block_size,
                             options.outputs > 0 ? options.outputs : codes.dim(0) * panel_width,
                             bits, block_size};
  const BlockNumbers& zeros = options.zero_points;
  if (codes.size() == 0 || x.dim(-1) != packing.inputs || codes.shape() != packing.codes_shape() ||
      scales.shape != packing.numbers_shape() ||
      (zeros.bytes.present() && zeros.shape != scales.shape)) {
    fail("cannot multiply ", x.shape(), " by weights of ", packing.inputs, " rows");
  }
  return packing;
}

// x as its blocks of 8 bits give it back.
inline View<float> round_blocks(Context& ctx, const View<float>& x, const BlockPacking& packing) {
  struct Parameters {
    Int count;
    Int inputs;
    Int block_size;
  };
  Tensor<float> rounded = ctx.allocate<float>(x.shape());
  // The invocations that share a block.
  constexpr int64_t team = 16;
  const int64_t count = x.size() / packing.inputs * packing.blocks();
  ctx.dispatch({.shader = round_blocks_shader,
                .constants = {team},
                .groups = ctx.groups_for(count * team),
                .writes = {rounded},
                .reads = {x}},
               Parameters{count, packing.inputs, packing.block_size});
  return rounded;
}

}  // namespace detail

// onnxconv-names: block_linear(_, codes, scales) -> dense
/// activation(clamp(x * weights + bias + residual)) along the last axis of x, where a weight is
/// (code - zero point) * scale. block_packing.hpp has the layout.
inline Tensor<float> block_linear(Context& ctx, View<float> x, const View<uint8_t>& codes,
                                  const BlockNumbers& scales,
                                  const BlockLinearOptions& options = {}) {
  struct Operands {
    Dense dense;
    Int blocks;
    CodeTable table;
  };
  const BlockPacking packing = detail::checked_packing(x, codes, scales, options);
  if (options.int8) x = detail::round_blocks(ctx, x, packing);
  Shape shape = x.shape();
  shape.back() = packing.outputs;
  LayerResult result(ctx, block_linear_shader, shape, options);
  const bool has_table = options.table != nullptr;
  const auto multiply = [&](const Part& panels, Product product, const Dense& dense) {
    const View<uint8_t> own_codes = panels.of(codes);
    const View<uint8_t> own_scales = panels.of(scales.bytes);
    const View<uint8_t> own_zeros = panels.of(options.zero_points.bytes);
    product.constants = {packing.bits, packing.block_size, scales.kind, options.zero_points.kind,
                         has_table};
    product.reads = {x, own_codes, own_scales, own_zeros};
    dispatch_product(ctx, result, product,
                     Operands{dense, packing.blocks(), has_table ? *options.table : CodeTable()});
  };
  for_each_dense_product(ctx, x, codes, packing.outputs, multiply);
  return result.finish();
}

}  // namespace onnxconv::vulkan
