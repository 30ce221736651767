// What packets.hpp needs of WebAssembly's SIMD128.
#pragma once

#if defined(__wasm_simd128__)
#define ONNXCONV_PACKETS
#include <wasm_simd128.h>

namespace onnxconv::simd::packet {

using Packet = float __attribute__((vector_size(16)));

template <class, int Count>
struct PacketBlock {
  Packet packet[Count];  // NOLINT(modernize-avoid-c-arrays)
};

inline v128_t raw(Packet x) { return __builtin_bit_cast(v128_t, x); }
inline Packet typed(v128_t x) { return __builtin_bit_cast(Packet, x); }

inline Packet splat(float value) { return typed(wasm_f32x4_splat(value)); }
inline Packet load(const float* from) { return typed(wasm_v128_load(from)); }
inline void pstoreu(float* to, Packet x) { wasm_v128_store(to, raw(x)); }

inline Packet pselect(Packet mask, Packet yes, Packet no) {
  return typed(wasm_v128_bitselect(raw(yes), raw(no), raw(mask)));
}
inline Packet pmadd(Packet a, Packet b, Packet c) { return a * b + c; }
// These two are one instruction on x86, where WebAssembly's plain min and max are eight.
inline Packet pmin(Packet a, Packet b) { return typed(wasm_f32x4_pmin(raw(a), raw(b))); }
inline Packet pmax(Packet a, Packet b) { return typed(wasm_f32x4_pmax(raw(a), raw(b))); }
inline Packet psqrt(Packet x) { return typed(wasm_f32x4_sqrt(raw(x))); }
inline Packet pfloor(Packet x) { return typed(wasm_f32x4_floor(raw(x))); }
inline Packet pceil(Packet x) { return typed(wasm_f32x4_ceil(raw(x))); }
inline Packet print(Packet x) { return typed(wasm_f32x4_nearest(raw(x))); }

inline float predux(Packet x) { return (x[0] + x[2]) + (x[1] + x[3]); }
inline float predux_max(Packet x) {
  const Packet pairs = pmax(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
  return pmax(pairs, __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2))[0];
}
inline bool predux_any(Packet mask) { return wasm_v128_any_true(raw(mask)); }

inline void ptranspose(PacketBlock<Packet, 4>& block) {
  const auto low = [](Packet a, Packet b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto high = [](Packet a, Packet b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  for (int round = 0; round < 2; ++round) {
    const auto [a, b, c, d] = block.packet;
    block = {{low(a, c), high(a, c), low(b, d), high(b, d)}};
  }
}

}  // namespace onnxconv::simd::packet
#endif
