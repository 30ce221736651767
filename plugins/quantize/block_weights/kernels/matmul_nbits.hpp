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
                     const BlockPacking& packing, bool int8 = false,
                     const CodeTable* table = nullptr) {
  const auto pack = [&]<class U>(const View<U>& plain, int64_t size, const Packing& form) {
    if (!plain.present()) return plain;
    if (plain.size() != size) {
      fail("expected ", size, " weights, scales or zero points, but the shape is ", plain.shape());
    }
    return pack_weights<U>(ctx, plain.reshaped({packing.outputs, size / packing.outputs}), form);
  };
  const int64_t numbers = packing.outputs * packing.blocks();
  const auto packed = pack(codes, packing.code_bytes(), packing.as(Packing::block_codes));
  const auto packed_scales = pack(scales, numbers, {});
  const auto packed_zeros =
      sizeof(Zero) == 1 ? pack(zero_points, packing.zero_bytes(), packing.as(Packing::block_zeros))
                        : pack(zero_points, numbers, {});
  View<float> y = block_linear(ctx, convert<float>(ctx, std::move(x)), packed, packed_scales,
                               {.inputs = packing.inputs,
                                .outputs = packing.outputs,
                                .bits = packing.bits,
                                .zero_points = packed_zeros,
                                .table = table,
                                .int8 = int8,
                                .bias = convert<float>(ctx, bias)});
  return convert<T>(ctx, std::move(y));
}

}  // namespace onnxconv
