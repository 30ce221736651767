// The processor's widest vector of floats, and arithmetic that reads the same on it and on one
// number. This is the only file that uses Eigen::internal. simd_math.hpp builds on it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/runtime/packets.hpp"
#if !defined(ONNXCONV_PACKETS)
#include "onnxconv/runtime/eigen.hpp"
#endif

// GCC warns whenever a vector type is a template's argument.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace onnxconv::simd {

#if !defined(ONNXCONV_PACKETS)
namespace packet = Eigen::internal;
#endif
using Packet = packet::packet_traits<float>::type;

/// The result of comparing two vectors, lane by lane.
struct Mask {
#if defined(__AVX512F__)
  // In a vector, this would cost two more instructions at each use.
  __mmask16 lanes;

  friend Mask operator&&(Mask a, Mask b) { return {static_cast<__mmask16>(a.lanes & b.lanes)}; }
  friend Mask operator||(Mask a, Mask b) { return {static_cast<__mmask16>(a.lanes | b.lanes)}; }
  friend Mask operator!(Mask a) { return {static_cast<__mmask16>(~a.lanes)}; }
#else
  Packet lanes;

  friend Mask operator&&(Mask a, Mask b) { return {packet::pand(a.lanes, b.lanes)}; }
  friend Mask operator||(Mask a, Mask b) { return {packet::por(a.lanes, b.lanes)}; }
  friend Mask operator!(Mask a) { return {packet::pxor(packet::ptrue(a.lanes), a.lanes)}; }
#endif
};

/// A vector of floats. A number converts to one with that value in every lane.
struct Floats {
  static constexpr int size = packet::unpacket_traits<Packet>::size;
  Packet lanes;

  Floats() = default;
  // A template, since Packet is float itself where Eigen knows no vector instructions.
  template <std::same_as<Packet> Lanes>
  explicit Floats(Lanes vector) : lanes(vector) {}
  Floats(float value) : lanes(packet::pset1<Packet>(value)) {}

  /// Reads and writes `size` floats, at any alignment.
  static Floats load(const float* from) { return Floats(packet::ploadu<Packet>(from)); }
  void store(float* to) const { packet::pstoreu(to, lanes); }

  /// Reads `count` floats, from 0 to `size`, and sets the other lanes to `rest`.
  static Floats load(const float* from, int64_t count, float rest = 0) {
#if defined(__AVX512F__)
    return Floats(_mm512_mask_loadu_ps(_mm512_set1_ps(rest), first_lanes(count), from));
#elif defined(__AVX2__)
    if (count == size) return load(from);
    const __m256i order = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), order);
    const __m256 first = _mm256_maskload_ps(from, mask);
    return Floats(_mm256_blendv_ps(_mm256_set1_ps(rest), first, _mm256_castsi256_ps(mask)));
#else
    if (count == size) return load(from);
    std::array<float, size> padded;
    for (int i = 0; i < size; ++i) {
      padded[i] = i < count ? from[i] : rest;
    }
    return load(padded.data());
#endif
  }

  /// Writes the first `count` lanes, from 0 to `size`.
  void store(float* to, int64_t count) const {
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, first_lanes(count), lanes);
#elif defined(__AVX2__)
    if (count >= size) return store(to);
    // A masked store is microcode on AMD's Zen 1 to 3.
    __m128 rest = _mm256_castps256_ps128(lanes);
    if ((count & 4) != 0) {
      _mm_storeu_ps(to, rest);
      rest = _mm256_extractf128_ps(lanes, 1);
    }
    if ((count & 3) == 0) return;
    to += count & 4;
    if ((count & 2) != 0) {
      _mm_storeu_si64(to, _mm_castps_si128(rest));
      rest = _mm_movehl_ps(rest, rest);
    }
    if ((count & 1) != 0) _mm_store_ss(to + (count & 2), rest);
#else
    if (count == size) return store(to);
    std::array<float, size> padded;
    store(padded.data());
    for (int i = 0; i < size && i < count; ++i) {
      to[i] = padded[i];
    }
#endif
  }

  friend Floats operator+(Floats a, Floats b) { return Floats(packet::padd(a.lanes, b.lanes)); }
  friend Floats operator-(Floats a, Floats b) { return Floats(packet::psub(a.lanes, b.lanes)); }
  /// Rounds the product. No compiler can merge it into a later sum, whatever its flags.
  friend Floats operator*(Floats a, Floats b) {
    Packet product = packet::pmul(a.lanes, b.lanes);
#if defined(__FMA__) && (defined(__x86_64__) || defined(__i386__))
    asm("" : "+v"(product));
#elif defined(__aarch64__)
    asm("" : "+w"(product));
#endif
    return Floats(product);
  }
  friend Floats operator/(Floats a, Floats b) { return Floats(packet::pdiv(a.lanes, b.lanes)); }
  friend Floats operator-(Floats a) { return Floats(packet::pxor(a.lanes, Floats(-0.0F).lanes)); }
#if defined(__AVX512F__)
  friend Mask operator<(Floats a, Floats b) { return compare<_CMP_LT_OQ>(a, b); }
  friend Mask operator<=(Floats a, Floats b) { return compare<_CMP_LE_OQ>(a, b); }
  friend Mask operator==(Floats a, Floats b) { return compare<_CMP_EQ_OQ>(a, b); }
#else
  friend Mask operator<(Floats a, Floats b) { return {packet::pcmp_lt(a.lanes, b.lanes)}; }
  friend Mask operator<=(Floats a, Floats b) { return {packet::pcmp_le(a.lanes, b.lanes)}; }
  friend Mask operator==(Floats a, Floats b) { return {packet::pcmp_eq(a.lanes, b.lanes)}; }
#endif
  friend Mask operator>(Floats a, Floats b) { return b < a; }
  friend Mask operator>=(Floats a, Floats b) { return b <= a; }
  friend Mask operator!=(Floats a, Floats b) { return !(a == b); }

 private:
  static uint16_t first_lanes(int64_t count) { return static_cast<uint16_t>((1U << count) - 1); }
#if defined(__AVX512F__)
  template <int Predicate>
  static Mask compare(Floats a, Floats b) {
    return {_mm512_cmp_ps_mask(a.lanes, b.lanes, Predicate)};
  }
#endif
};

/// How many vector registers a kernel can count on.
#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

/// a * b + c, fused where the processor can.
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return Floats(packet::pmadd(a.lanes, b.lanes, c.lanes));
}
template <std::floating_point T>
T multiply_add(T a, std::type_identity_t<T> b, std::type_identity_t<T> c) {
  return a * b + c;
}

/// `yes` where the condition holds, and `no` elsewhere.
inline Floats select(Mask condition, Floats yes, Floats no) {
#if defined(__AVX512F__)
  return Floats(_mm512_mask_blend_ps(condition.lanes, no.lanes, yes.lanes));
#else
  return Floats(packet::pselect(condition.lanes, yes.lanes, no.lanes));
#endif
}
template <class T>
T select(bool condition, T yes, std::type_identity_t<T> no) {
  return condition ? yes : no;
}

/// The smaller and the larger of two. A NaN in `a` comes through, and one in `b` may be lost.
inline Floats min(Floats a, Floats b) { return Floats(packet::pmin(a.lanes, b.lanes)); }
inline Floats max(Floats a, Floats b) { return Floats(packet::pmax(a.lanes, b.lanes)); }
using std::max;
using std::min;

/// The sum and the largest of the lanes.
inline float sum_of_lanes(Floats x) { return packet::predux(x.lanes); }
inline float max_of_lanes(Floats x) { return packet::predux_max(x.lanes); }

/// Transposes a square of floats whose rows are the vectors.
[[gnu::always_inline]] inline void transpose(std::array<Floats, Floats::size>& rows) {
#if defined(__AVX512F__)
  // Four perfect shuffles of the rows transpose them.
  const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    std::array<Packet, Floats::size> zipped;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      zipped[2 * i] = _mm512_permutex2var_ps(rows[i].lanes, low, rows[i + 8].lanes);
      zipped[2 * i + 1] = _mm512_permutex2var_ps(rows[i].lanes, high, rows[i + 8].lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Floats::size; ++i) {
      rows[i].lanes = zipped[i];
    }
  }
#else
  packet::PacketBlock<Packet, Floats::size> block;
#pragma GCC unroll 16
  for (int i = 0; i < Floats::size; ++i) {
    block.packet[i] = rows[i].lanes;
  }
  packet::ptranspose(block);
#pragma GCC unroll 16
  for (int i = 0; i < Floats::size; ++i) {
    rows[i].lanes = block.packet[i];
  }
#endif
}

/// Applies a function of numbers to each lane of one or more vectors.
template <class Function, class... More>
Floats each_lane(const Function& function, Floats first, More... more) {
  const auto spill = [](Floats vector) {
    std::array<float, Floats::size> numbers;
    vector.store(numbers.data());
    return numbers;
  };
  const auto apply = [&](std::array<float, Floats::size> result, const auto&... others) {
    for (int i = 0; i < Floats::size; ++i) {
      result[i] = static_cast<float>(function(result[i], others[i]...));
    }
    return Floats::load(result.data());
  };
  return apply(spill(first), spill(more)...);
}

/// Whether the condition holds in any lane.
inline bool any(Mask condition) {
#if defined(__AVX512F__)
  return condition.lanes != 0;
#else
  return packet::predux_any(condition.lanes);
#endif
}

inline Floats abs(Floats x) { return Floats(packet::pabs(x.lanes)); }
using std::abs;

/// The size of `magnitude` with the sign of `sign`.
inline Floats copysign(Floats magnitude, Floats sign) {
  const Packet sign_bit = packet::pand(sign.lanes, Floats(-0.0F).lanes);
  return Floats(packet::por(abs(magnitude).lanes, sign_bit));
}
using std::copysign;

/// The nearest whole number downwards and upwards. Under SSE2 they lose the sign of zero.
inline Floats floor(Floats x) { return copysign(Floats(packet::pfloor(x.lanes)), x); }
inline Floats ceil(Floats x) { return copysign(Floats(packet::pceil(x.lanes)), x); }
using std::ceil;
using std::floor;

/// The nearest whole number. Halves go to the even one, as in ONNX and unlike in std::round.
inline Floats round(Floats x) { return copysign(Floats(packet::print(x.lanes)), x); }
inline float round(float x) { return std::nearbyint(x); }
inline double round(double x) { return std::nearbyint(x); }

/// The square root.
inline Floats sqrt(Floats x) { return Floats(packet::psqrt(x.lanes)); }
using std::sqrt;

namespace detail {

// The natural logarithm, of anything but a subnormal number.
inline Floats log_of_normal(Floats x) { return Floats(packet::plog(x.lanes)); }

// 2^n for a whole n in [-126, 127]. It is 0 for -127, and infinite for 128.
inline Floats power_of_two(Floats n) {
#if defined(ONNXCONV_PACKETS)
  return Floats(packet::power_of_two(n.lanes));
#elif defined(EIGEN_VECTORIZE)
  using Integers = packet::unpacket_traits<Packet>::integer_packet;
  const Floats bits = multiply_add(n, 0x1p23F, 127 * 0x1p23F);
  return Floats(packet::preinterpret<Packet>(packet::pcast<Packet, Integers>(bits.lanes)));
#else
  return n.lanes > -127 ? std::exp2(n.lanes) : 0.0F;
#endif
}

// x * 2^n, for a whole n in [-252, 254].
inline Floats scale(Floats x, Floats n) {
#if defined(__AVX512F__)
  return Floats(_mm512_scalef_ps(x.lanes, n.lanes));
#else
  const Floats half(packet::pfloor((n * 0.5F).lanes));
  return x * power_of_two(half) * power_of_two(n - half);
#endif
}

// 2^x, given a function that is 2^f for f in [0, 1). Results below 2^-126 may be zero.
template <class Function>
Floats exp2_from_fraction(Floats x, const Function& power_of_fraction) {
#if defined(__AVX512DQ__)
  const Floats fraction(_mm512_reduce_ps(x.lanes, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC));
  return scale(power_of_fraction(fraction), x);  // The instruction rounds its exponent down.
#else
  const Floats bounded = min(max(x, -127.0F), 128.0F);
  const Floats whole(packet::pfloor(bounded.lanes));
  return power_of_fraction(bounded - whole) * power_of_two(whole);
#endif
}

}  // namespace detail
}  // namespace onnxconv::simd

#pragma GCC diagnostic pop
