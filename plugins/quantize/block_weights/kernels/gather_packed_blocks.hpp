// Embeddings from a table that is stored as the weights of a block_linear.
#pragma once

#include <cstdint>
#include <cstring>

#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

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
  const int bits = options.bits == 2 || options.bits == 8 ? static_cast<int>(options.bits) : 4;
  const int in_word = 32 / bits;
  const int64_t words = codes.dim(1) * codes.dim(2);
  const BlockPacking packing{words * in_word, options.rows, bits, codes.dim(2) * in_word};
  const View<uint8_t>& zeros = options.zero_points;
  if (codes.size() == 0 || codes.shape() != packing.codes_shape() ||
      scales.shape() != packing.numbers_shape() ||
      (zeros.present() && zeros.size() != scales.size())) {
    fail("a table packed as ", codes.shape(), " does not hold ", options.rows, " rows");
  }
  Shape shape = indices.shape();
  shape.push_back(packing.inputs);
  Tensor<Real> y = ctx.allocate<Real>(shape);
  // The threads must not fail.
  for (const Index index : indices) {
    normalize_index(index, options.rows);
  }
  const auto widen_row = [&](int64_t row, Real* to) {
    const auto place = [row](int64_t count, int64_t index) {
      return (row / panel_width * count + index) * panel_width + row % panel_width;
    };
    for (int64_t k = 0; k < words; ++k) {
      const int64_t number = place(codes.dim(1), k / codes.dim(2));
      const int zero = zeros.present() ? zeros[number] : 1 << (bits - 1);
      const float scale = scales[number];
      uint32_t word = 0;
      std::memcpy(&word, codes.data() + 4 * place(words, k), sizeof(word));
      for (int i = 0; i < in_word; ++i) {
        const auto code = static_cast<int>(word >> code_position(i, bits) & ((1U << bits) - 1));
        *to++ = static_cast<Real>(static_cast<float>(code - zero) * scale);
      }
    }
  };
  const auto cost = static_cast<double>(packing.inputs);
  ctx.parallel_for(indices.size(), cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      widen_row(normalize_index(indices[i], options.rows), y.data() + i * packing.inputs);
    }
  });
  return y;
}

}  // namespace onnxconv
