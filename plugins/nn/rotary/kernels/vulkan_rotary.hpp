// Rotary position embeddings, which turn pairs of a head's elements by angles that depend on the
// position.
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/vulkan_cast.hpp"
#include "onnxconv/kernels/vulkan_picks.hpp"

namespace onnxconv::vulkan {

inline constexpr auto rotary_shader = spirv({
#include "onnxconv/kernels/vulkan_rotary.comp.inc"
});

/// The members are those of the CPU's kernel.
struct RotaryOptions {
  int64_t heads = 1;
  int64_t size = 0;
  bool interleaved = false;
  bool wide_tables = false;
  View<int64_t> positions = {};
};

// onnxconv-names: rotary_embedding(_, cosines, sines) -> rotated
/// The input is [batch, heads, length, size] or [batch, length, heads * size]. The tables broadcast
/// to [batch, length, columns], or are [rows, columns] if there are `positions`.
inline Tensor<float> rotary_embedding(Context& ctx, View<float> input, View<float> cosines,
                                      View<float> sines, const RotaryOptions& options = {}) {
  struct Parameters {
    Int count, size, turned, tokens, token_stride, item_stride;
    Int rows, columns, row_of_item, row_of_token;
  };
  const bool merged = input.rank() != 4;
  if (merged && (input.rank() != 3 || options.heads < 1 || input.dim(2) % options.heads != 0)) {
    fail("cannot split ", input.shape(), " into ", options.heads, " heads");
  }
  const int64_t size = input.dim(-1) / (merged ? options.heads : 1);
  const int64_t turned = options.size != 0 ? options.size : size;
  if (turned < 0 || turned > size || turned % 2 != 0) {
    fail("cannot turn ", turned, " of a head's ", size, " elements in pairs");
  }
  const Shape& table = cosines.shape();
  if (table != sines.shape()) fail("the cosines are ", table, " but the sines are ", sines.shape());
  const int64_t columns = options.wide_tables ? turned : turned / 2;
  const View<int64_t>& positions = options.positions;
  if (table.empty() || table.back() != columns || (positions.present() && table.size() != 2)) {
    fail("a rotary embedding needs tables of ", columns, " columns, not ", table);
  }
  const Shape strides =
      broadcast_strides(positions.present() ? positions.shape() : table.slice(0, table.size() - 1),
                        {input.dim(0), input.dim(-2)});
  Tensor<float> result = ctx.allocate<float>(input.shape());
  if (result.size() == 0) check_indices(ctx, positions, table[0]);
  ctx.dispatch({.shader = rotary_shader,
                .constants = {options.interleaved, options.wide_tables, positions.present()},
                .groups = ctx.groups_for(input.size()),
                .writes = {result, positions.present() ? ctx.index_check(table[0]) : AnyView()},
                .reads = {input, cosines, sines, positions}},
               Parameters{input.size(), size, turned, input.dim(-2), input.dim(-1),
                          input.shape().product(1), table[0], columns, strides[0], strides[1]});
  return result;
}

template <class T>
  requires is_16_bit_float<T>
Tensor<T> rotary_embedding(Context& ctx, View<T> input, View<T> cosines, View<T> sines,
                           const RotaryOptions& options = {}) {
  const View<float> wide = cast<float>(ctx, std::move(input));
  const View<float> wide_cosines = cast<float>(ctx, std::move(cosines));
  const View<float> wide_sines = cast<float>(ctx, std::move(sines));
  return cast<T>(ctx, rotary_embedding(ctx, wide, wide_cosines, wide_sines, options));
}

}  // namespace onnxconv::vulkan
