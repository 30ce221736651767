// The processor's widest vector of floats, and maths that reads the same on it and on one number.
// This is the only file that uses Eigen::internal.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/runtime/eigen.hpp"

// GCC warns whenever a vector type is a template's argument.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace onnxconv::simd {

namespace packet = Eigen::internal;
using Packet = packet::packet_traits<float>::type;

/// The result of comparing two vectors, lane by lane.
struct Mask {
  Packet lanes;
};

/// A vector of floats. A number converts to one with that value in every lane.
struct Floats {
  static constexpr int size = packet::unpacket_traits<Packet>::size;
  Packet lanes;

  Floats() = default;
  explicit Floats(Packet lanes) : lanes(lanes) {}
  Floats(float value) : lanes(packet::pset1<Packet>(value)) {}

  /// Reads and writes `size` floats, at any alignment.
  static Floats load(const float* from) { return Floats(packet::ploadu<Packet>(from)); }
  void store(float* to) const { packet::pstoreu(to, lanes); }

  /// Reads `count` floats, from 0 to `size`, and sets the other lanes to `rest`.
  static Floats load(const float* from, int64_t count, float rest = 0) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return Floats(_mm512_mask_loadu_ps(_mm512_set1_ps(rest), first_lanes(count), from));
#else
    std::array<float, size> padded;
    for (int i = 0; i < size; ++i) {
      padded[i] = i < count ? from[i] : rest;
    }
    return load(padded.data());
#endif
  }

  /// Writes the first `count` lanes, from 0 to `size`.
  void store(float* to, int64_t count) const {
#if defined(EIGEN_VECTORIZE_AVX512)
    _mm512_mask_storeu_ps(to, first_lanes(count), lanes);
#else
    std::array<float, size> padded;
    store(padded.data());
    for (int i = 0; i < size && i < count; ++i) {
      to[i] = padded[i];
    }
#endif
  }

  friend Floats operator+(Floats a, Floats b) { return Floats(packet::padd(a.lanes, b.lanes)); }
  friend Floats operator-(Floats a, Floats b) { return Floats(packet::psub(a.lanes, b.lanes)); }
  friend Floats operator*(Floats a, Floats b) { return Floats(packet::pmul(a.lanes, b.lanes)); }
  friend Floats operator/(Floats a, Floats b) { return Floats(packet::pdiv(a.lanes, b.lanes)); }
  friend Floats operator-(Floats a) { return Floats(packet::pxor(a.lanes, Floats(-0.0F).lanes)); }
  friend Mask operator<(Floats a, Floats b) { return {packet::pcmp_lt(a.lanes, b.lanes)}; }
  friend Mask operator<=(Floats a, Floats b) { return {packet::pcmp_le(a.lanes, b.lanes)}; }
  friend Mask operator>(Floats a, Floats b) { return b < a; }
  friend Mask operator>=(Floats a, Floats b) { return b <= a; }
  friend Mask operator==(Floats a, Floats b) { return {packet::pcmp_eq(a.lanes, b.lanes)}; }

 private:
  static uint16_t first_lanes(int64_t count) { return static_cast<uint16_t>((1U << count) - 1); }
};

/// How many vector registers a kernel can count on.
#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

/// a * b + c, fused where the processor can.
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return Floats(packet::pmadd(a.lanes, b.lanes, c.lanes));
}

/// `yes` where the condition holds, and `no` elsewhere.
inline Floats select(Mask condition, Floats yes, Floats no) {
  return Floats(packet::pselect(condition.lanes, yes.lanes, no.lanes));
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
inline void transpose(std::array<Floats, Floats::size>& rows) {
  if constexpr (Floats::size > 1) {
    packet::PacketBlock<Packet, Floats::size> block;
    for (int i = 0; i < Floats::size; ++i) {
      block.packet[i] = rows[i].lanes;
    }
    packet::ptranspose(block);
    for (int i = 0; i < Floats::size; ++i) {
      rows[i].lanes = block.packet[i];
    }
  }
}

inline Floats abs(Floats x) { return Floats(packet::pabs(x.lanes)); }
inline Floats tanh(Floats x) { return Floats(packet::ptanh(x.lanes)); }

inline Floats exp(Floats x) {
  // Eigen 3.4 stops short of zero, and overflows early under AVX-512: hence the square near the
  // top.
  const Mask large = x > 88.0F;
  const Floats power(packet::pexp(select(large, x * 0.5F, x).lanes));
  return select(x < -103.0F, 0.0F, select(large, power * power, power));
}

using std::abs;
using std::exp;
using std::tanh;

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

}  // namespace onnxconv::simd

#pragma GCC diagnostic pop
