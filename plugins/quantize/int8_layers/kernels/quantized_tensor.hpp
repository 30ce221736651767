// Tensors of 8 bits with one scale and one zero point, whichever their sign.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/kernels/simd_integers.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// A code stands for (code - zero_point) * scale.
struct Quantization {
  float scale = 1;
  int32_t zero_point = 0;
};

/// An operand, written `{codes, scale, zero_point}`. Signed codes are read as unsigned ones that
/// are 128 higher, which flipping their top bit gives.
struct QuantizedInput {
  template <class T>
  QuantizedInput(View<T> codes, float scale, int32_t zero_point = 0)
      : bytes(reinterpret_cast<const uint8_t*>(codes.data()), codes.shape()),
        flip(std::is_signed_v<T> ? 128 : 0),
        scale(scale),
        zero_point(zero_point + flip),
        share_(codes.buffer()) {
    static_assert(sizeof(T) == 1);
  }

  /// Copies `count` codes from `offset` on, without a sign, and gives the end of the copy.
  uint8_t* copy(int64_t offset, int64_t count, uint8_t* to) const {
    const uint8_t* from = bytes.data() + offset;
    if (flip == 0) return std::copy_n(from, count, to);
    return std::transform(from, from + count, to, [](uint8_t code) { return code ^ 128U; });
  }

  View<uint8_t> bytes;
  uint8_t flip;
  float scale;
  int32_t zero_point;

 private:
  Buffer share_;
};

/// Rounds numbers that are counted in steps of a scale, and stores them as codes.
struct CodeWriter {
  template <class T>
  static CodeWriter of(int32_t zero_point) {
    return {static_cast<float>(std::numeric_limits<T>::min() - zero_point),
            static_cast<float>(std::numeric_limits<T>::max() - zero_point), zero_point};
  }

  void store(simd::Floats steps, void* to, int64_t lanes) const {
    const simd::Floats bounded = simd::min(simd::max(steps, low), high);
    simd::store_bytes(simd::round_to_integers(bounded) + zero_point, to, lanes);
  }

  float low = 0;
  float high = 0;
  int32_t zero_point = 0;
};

}  // namespace onnxconv
