// A fully connected layer on weights of 2, 4 or 8 bits, with a scale for each block of inputs.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/kernels/code_tables.hpp"
#include "onnxconv/kernels/epilogue.hpp"

namespace onnxconv {

/// Scales or zero points, [panels][blocks][panel_width], in the type that they came in.
struct BlockNumbers {
  enum class Kind : uint8_t { absent, float32, float16, bfloat16, byte };

  BlockNumbers() = default;
  template <class T>
  BlockNumbers(const View<T>& numbers) : data(numbers.data()), size(numbers.size()) {
    if (!numbers.present()) return;
    kind = std::is_same_v<T, float>      ? Kind::float32
           : std::is_same_v<T, Float16>  ? Kind::float16
           : std::is_same_v<T, BFloat16> ? Kind::bfloat16
                                         : Kind::byte;
  }

  /// One of `count` equal parts.
  BlockNumbers part(int64_t index, int64_t count) const {
    const int64_t width = kind == Kind::float32 ? 4 : kind == Kind::byte ? 1 : 2;
    BlockNumbers result = *this;
    result.size = size / count;
    result.data = static_cast<const char*>(data) + index * result.size * width;
    return result;
  }

  Kind kind = Kind::absent;
  const void* data = nullptr;
  int64_t size = 0;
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
  /// Rounds each block of x to 8 bits, and multiplies integers.
  bool int8 = false;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

// onnxconv-names: block_linear(_, codes, scales) -> dense
/// activation(clamp(x * weights + bias + residual)) along the last axis of x, where a weight is
/// (code - zero point) * scale. block_packing.hpp has the layout.
Tensor<float> block_linear(Context& ctx, View<float> x, const View<uint8_t>& codes,
                           const BlockNumbers& scales, const BlockLinearOptions& options = {});

}  // namespace onnxconv
