// Tensors of 8 bits with one scale and one zero point, whichever their sign.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/kernels/instruction_sets.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// A code stands for (code - zero_point) * scale.
struct Quantization {
  float scale = 1;
  int32_t zero_point = 0;
};

/// The same, for numbers that are first multiplied by a factor and shifted. Each list has one
/// number for each channel, or is left out.
struct ChannelQuantization {
  float scale = 1;
  int32_t zero_point = 0;
  View<float> factors = {};
  View<float> shifts = {};
};

/// What the microkernel wants as its left operand: unsigned codes plus `left_shift`.
using LeftByte = simd::Instructions::Left;
inline constexpr int left_shift = std::is_same_v<LeftByte, int8_t> ? -128 : 0;

/// An operand, written `{codes, scale, zero_point}`. Signed codes are read as unsigned ones that
/// are 128 higher, which flipping their top bit gives.
struct QuantizedInput {
  template <class T>
  QuantizedInput(View<T> codes, float step, int32_t zero = 0)
      : bytes(reinterpret_cast<const uint8_t*>(codes.data()), codes.shape()),
        flip(std::is_signed_v<T> ? 128 : 0),
        scale(step),
        zero_point(zero + flip),
        share_(codes.buffer()) {
    static_assert(sizeof(T) == 1);
  }

  /// The codes as the left operand, or null if they need a copy to become that.
  const LeftByte* left() const {
    const bool suits = sizeof(LeftByte) == 1 && flip == -left_shift;
    return suits ? reinterpret_cast<const LeftByte*>(bytes.data()) : nullptr;
  }

  /// Copies `count` codes from `offset` on as the left operand, and gives the end of the copy.
  LeftByte* copy(int64_t offset, int64_t count, LeftByte* to) const {
    if (left() != nullptr) return std::copy_n(left() + offset, count, to);
    const uint8_t* from = bytes.data() + offset;
    return std::transform(from, from + count, to, [flip = flip](uint8_t code) {
      return static_cast<LeftByte>((code ^ flip) + left_shift);
    });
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
            static_cast<float>(std::numeric_limits<T>::max() - zero_point), zero_point,
            std::is_signed_v<T> ? 128 : 0};
  }

  void store(simd::Floats steps, void* to, int64_t lanes) const {
    store_bounded(bounded(steps), to, lanes);
  }
  /// Two whole vectors, in little more time than one.
  void store(simd::Floats first, simd::Floats second, uint8_t* to) const {
    store_bounded(bounded(first), bounded(second), to);
  }

  /// The same for numbers that lie from `low` to `high` already.
  void store_bounded(simd::Floats steps, void* to, int64_t lanes) const {
    simd::Instructions::store_bytes(simd::round_to_integers(steps, zero_point), to, lanes);
  }
  void store_bounded(simd::Floats first, simd::Floats second, uint8_t* to) const {
    const int32_t origin = zero_point + flip;
    simd::Instructions::store_codes(simd::round_to_integers(first, origin),
                                    simd::round_to_integers(second, origin), flip, to);
  }

  simd::Floats bounded(simd::Floats steps) const { return simd::min(simd::max(steps, low), high); }

  float low = 0;
  float high = 0;
  int32_t zero_point = 0;
  uint8_t flip = 0;
};

}  // namespace onnxconv
