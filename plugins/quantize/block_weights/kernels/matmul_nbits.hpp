// MatMulNBits on weights in its own layout, which each call has to pack.
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/block_linear.hpp"

namespace onnxconv {

/// x times the transpose of (codes - zero_points) * scales, plus the bias. The codes are
/// [outputs][blocks][bytes], and zero points of type uint8 are codes too.
template <class T, class Zero = uint8_t>
View<T> matmul_nbits(Context& ctx, View<T> x, const View<uint8_t>& codes, const View<T>& scales,
                     const View<Zero>& zero_points, const View<T>& bias,
                     const BlockPacking& packing, bool int8 = false) {
  const View<uint8_t> packed = pack_block_codes(ctx, codes, packing);
  const View<T> packed_scales = pack_block_numbers(ctx, scales, packing);
  const View<Zero> packed_zeros = pack_block_numbers(ctx, zero_points, packing);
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
