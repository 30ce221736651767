// The product of bytes with packed signed bytes, which every 8-bit product comes down to.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/product_driver.hpp"
#include "onnxconv/kernels/sum_writer.hpp"

namespace onnxconv {

/// How many elements past its operand's last one a product may read, when it does not end evenly.
inline constexpr int64_t byte_slack = 64;

/// For `count` pixels, a code for each channel that none of them exceeds. It is absent where the
/// product with so many `rows` has no use for it.
Tensor<uint8_t> largest_codes(Context& ctx, const LeftByte* pixels, int64_t count, int64_t channels,
                              int64_t rows);

/// One group of weights in the layout Packing::bytes, and the columns of the result that it gives.
struct ByteColumns {
  const int8_t* weights;
  int64_t first;
  int64_t count;
};

/// Multiplies rows of LeftByte, whose runs are whole pixels with the channels of `largest`.
void byte_product(Context& ctx, const products::LeftRows& a, const View<uint8_t>& largest,
                  const ByteColumns& b, const SumWriter& writer);

/// The same for the rows along the last axis of x, and all the columns.
void byte_product(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
                  const SumWriter& writer);

}  // namespace onnxconv
