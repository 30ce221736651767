// Chooses the family of instructions for narrow numbers. Each file tests whether the compiler's
// target has its instructions, and the last one that passes is taken.
#pragma once

// clang-format off
#include "onnxconv/kernels/instructions_portable.hpp"
#include "onnxconv/kernels/instructions_sse2.hpp"
#include "onnxconv/kernels/instructions_avx2.hpp"
#include "onnxconv/kernels/instructions_avx512.hpp"
#include "onnxconv/kernels/instructions_vnni.hpp"
#include "onnxconv/kernels/instructions_neon.hpp"
#include "onnxconv/kernels/instructions_dotprod.hpp"
#include "onnxconv/kernels/instructions_i8mm.hpp"
#include "onnxconv/kernels/instructions_wasm.hpp"
// clang-format on

namespace onnxconv::simd {

struct Instructions : ONNXCONV_INSTRUCTIONS<Instructions> {};

/// An element of 8 or 16 bits for each of `count` lanes. The others are zero.
template <class T>
Int32s widen(const T* from, int64_t count = Floats::size) {
  if (count == Floats::size) return Instructions::widen(from);
  std::array<T, Floats::size> padded{};
  std::copy_n(from, std::min<int64_t>(count, Floats::size), padded.begin());
  return Instructions::widen(padded.data());
}

/// A vector of floats from as many elements of a narrower type.
inline Floats load_floats(const float* from) { return Floats::load(from); }
inline Floats load_floats(const uint8_t* from) { return to_floats(Instructions::widen(from)); }
inline Floats load_floats(const Float16* from) { return Instructions::load_halves(from); }
inline Floats load_floats(const BFloat16* from) {
  return std::bit_cast<Floats>(std::bit_cast<UInt32s>(Instructions::widen(from)) << 16);
}

}  // namespace onnxconv::simd
