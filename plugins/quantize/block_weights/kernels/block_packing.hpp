// The layout of weights that are quantized in blocks along their inputs. As with floats, a panel
// holds 16 outputs side by side. Each has a 32-bit word at a time, with the codes of successive
// inputs.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// The lowest bit of a word's code number `index`. Successive codes lie in successive bytes, so
/// that one mask gives four of them for a dot product of bytes.
constexpr int code_position(int index, int bits) { return index % 4 * 8 + index / 4 * bits; }

/// Code number `index` of a run in which the first code has the lowest bits, as in ONNX.
inline int code_at(const uint8_t* codes, int64_t index, int64_t bits) {
  return (codes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1);
}

/// The sizes of a matrix of codes, and the steps that pack it. They write into zeroed memory.
struct BlockPacking {
  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t bits = 4;
  int64_t block_size = 32;

  int64_t blocks() const { return ceil_div(inputs, block_size); }
  int64_t code_bytes() const { return outputs * blocks() * block_size * bits / 8; }
  /// Of zero points that are codes. Each output's start at a whole byte.
  int64_t zero_bytes() const { return outputs * ceil_div(blocks() * bits, 8); }

  Shape codes_shape() const {
    return {ceil_div(outputs, panel_width), blocks(), block_size * bits / 32, panel_width * 4};
  }
  /// Of scales and zero points.
  Shape numbers_shape() const { return {ceil_div(outputs, panel_width), blocks(), panel_width}; }

  void pack_codes(const uint8_t* from, uint8_t* to) const {
    const int64_t words = blocks() * block_size * bits / 32;
    const PanelPlan plan{.columns = {outputs, words * 4}, .rows = {words, 4}};
    plan.pack(reinterpret_cast<uint32_t*>(to), [&](int64_t offset, int64_t, int64_t) {
      uint32_t word = 0;
      for (int i = 0; i * bits < 32; ++i) {
        const auto code = static_cast<uint32_t>(code_at(from + offset, i, bits));
        word |= code << code_position(i, static_cast<int>(bits));
      }
      return word;
    });
  }

  template <class T>
  void pack_numbers(const T* from, T* to) const {
    const PanelPlan plan{.columns = {outputs, blocks()}, .rows = {blocks(), 1}};
    plan.pack(to, [&](int64_t offset, int64_t, int64_t) { return from[offset]; });
  }

  /// Gives each zero point a byte of its own.
  void pack_numbers(const uint8_t* from, uint8_t* to) const {
    const int64_t stride = ceil_div(blocks() * bits, 8) * 8 / bits;
    const PanelPlan plan{.columns = {outputs, stride}, .rows = {blocks(), 1}};
    plan.pack(to, [&](int64_t offset, int64_t, int64_t) {
      return static_cast<uint8_t>(code_at(from, offset, bits));
    });
  }
};

/// Packs codes [outputs][blocks][bytes].
inline View<uint8_t> pack_block_codes(Context& ctx, const View<uint8_t>& codes,
                                      const BlockPacking& packing) {
  if (codes.size() != packing.code_bytes()) {
    fail("expected ", packing.code_bytes(), " bytes of weights, but the shape is ", codes.shape());
  }
  const Tensor<uint8_t> packed = ctx.filled<uint8_t>(packing.codes_shape(), 0);
  packing.pack_codes(codes.data(), packed.data());
  return packed;
}

/// Packs scales or zero points [outputs][blocks], if they are there. Those of uint8 are codes.
template <class T>
View<T> pack_block_numbers(Context& ctx, const View<T>& numbers, const BlockPacking& packing) {
  if (!numbers.present()) return {};
  const int64_t size = sizeof(T) == 1 ? packing.zero_bytes() : packing.outputs * packing.blocks();
  if (numbers.size() != size) {
    fail("expected ", size, " scales or zero points, but the shape is ", numbers.shape());
  }
  const Tensor<T> packed = ctx.filled(packing.numbers_shape(), T{});
  packing.pack_numbers(numbers.data(), packed.data());
  return packed;
}

}  // namespace onnxconv
