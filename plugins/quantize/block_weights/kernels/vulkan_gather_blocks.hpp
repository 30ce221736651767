// Gather from a table that is quantized in blocks. Only what is gathered is widened.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/gather_blocks.hpp"
#include "onnxconv/kernels/vulkan_narrow_numbers.hpp"
#include "onnxconv/kernels/vulkan_parts.hpp"
#include "onnxconv/kernels/vulkan_picks.hpp"

namespace onnxconv::vulkan {

inline constexpr auto gather_blocks_shader = spirv({
#include "onnxconv/kernels/vulkan_gather_blocks.comp.inc"
});

namespace detail {

// The shape of a table, counting each code. Fails unless the scales and zero points suit it.
inline Shape block_table_shape(const AnyView& codes, const AnyView& scales, const AnyView& zeros,
                               const GatherBlocksOptions& options) {
  const int axis = normalize_axis(options.block_axis, codes.rank());
  Shape shape = codes.shape();
  shape.back() *= 8 / options.bits;
  Shape expected = shape;
  expected[axis] = ceil_div(shape[axis], options.block_size);
  if (scales.shape() != expected) fail("the scales are ", scales.shape(), ", not ", expected);
  expected.back() = ceil_div(expected.back() * options.bits, 8);
  if (zeros.present() && zeros.shape() != expected) {
    fail("the zero points are ", zeros.shape(), ", not ", expected);
  }
  return shape;
}

}  // namespace detail

/// Gathers from (codes - zero_points) * scales. Without zero points, the middle code stands for
/// zero.
template <class Index, class Real>
Tensor<Real> gather_blocks(Context& ctx, const View<uint8_t>& codes, const View<Index>& indices,
                           const View<Real>& scales, const View<uint8_t>& zero_points = {},
                           const GatherBlocksOptions& options = {}) {
  struct Parameters {
    Int count;
    Int codes;
    Int indices;
    Int rows;
    Int run;
    Int block_axis_size;
    Int block_axis_stride;
    Int block_size;
    Int last_scales;
    Int first_byte;
    Int own_bytes;
  };
  const Shape table = detail::block_table_shape(codes, scales, zero_points, options);
  const int axis = normalize_axis(options.axis, codes.rank());
  const int block_axis = normalize_axis(options.block_axis, codes.rank());
  Shape shape = table.slice(0, axis);
  shape.append(indices.shape().begin(), indices.shape().end());
  shape.append(table.begin() + axis + 1, table.end());
  Tensor<Real> y = ctx.allocate<Real>(shape);
  if (y.size() == 0) check_indices(ctx, indices, table[axis]);
  const AnyView check = ctx.index_check(table[axis]);
  const View<uint8_t> bytes = codes.reshaped({codes.size()});
  for_each_part(ctx, bytes, 1, [&](const Part& part) {
    ctx.dispatch(
        {.shader = gather_blocks_shader,
         .constants = {number_kind<Real>(), indices.width(), options.bits, zero_points.present()},
         .groups = ctx.groups_for(y.size()),
         .writes = {y, check},
         .reads = {indices, scales, part.of(bytes), zero_points}},
        Parameters{y.size(), table.product(), indices.size(), table[axis], table.product(axis + 1),
                   table[block_axis], table.product(block_axis + 1), options.block_size,
                   scales.dim(-1), part.first, part.count});
  });
  return y;
}

}  // namespace onnxconv::vulkan
