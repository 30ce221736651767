// MatMulNBits on weights in its own layout, which each call has to pack.
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/block_linear.hpp"

namespace onnxconv {
namespace detail {

template <class T>
View<T> packed_block_numbers(Context& ctx, const View<T>& numbers, const BlockPacking& packing) {
  if (!numbers.present()) return {};
  const int64_t size = sizeof(T) == 1 ? packing.zero_bytes() : packing.outputs * packing.blocks();
  if (numbers.size() != size) {
    fail("expected ", size, " scales or zero points, but the shape is ", numbers.shape());
  }
  const Tensor<T> packed = ctx.filled(packing.numbers_shape(), T{});
  packing.pack_numbers(numbers.data(), packed.data());
  return packed;
}

}  // namespace detail

/// x times the transpose of (codes - zero_points) * scales, plus the bias. The codes are
/// [outputs][blocks][bytes], and zero points of type uint8 are codes too.
template <class T, class Zero = uint8_t>
View<T> matmul_nbits(Context& ctx, View<T> x, const View<uint8_t>& codes, const View<T>& scales,
                     const View<Zero>& zero_points, const View<T>& bias,
                     const BlockPacking& packing, bool int8 = false) {
  if (codes.size() != packing.code_bytes()) {
    fail("expected ", packing.code_bytes(), " bytes of weights, but the shape is ", codes.shape());
  }
  const Tensor<uint8_t> packed = ctx.filled<uint8_t>(packing.codes_shape(), 0);
  packing.pack_codes(codes.data(), packed.data());
  const View<T> packed_scales = detail::packed_block_numbers(ctx, scales, packing);
  const View<Zero> packed_zeros = detail::packed_block_numbers(ctx, zero_points, packing);
  View<float> y = block_linear(ctx, convert<float>(ctx, std::move(x)), packed, packed_scales,
                               {.inputs = packing.inputs,
                                .outputs = packing.outputs,
                                .bits = packing.bits,
                                .zero_points = packed_zeros,
                                .int8 = int8,
                                .bias = convert<float>(ctx, bias)});
  return convert<T>(ctx, std::move(y));
}

}  // namespace onnxconv
