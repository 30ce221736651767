// The element types that C++ lacks: floats of 4 to 16 bits, and integers of 2 and 4 bits.
// They only store. Kernels compute in Compute<T>, and round once when they write.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace onnxconv {

/// Which bit patterns of a small float are not finite numbers.
enum class Specials : uint8_t { ieee, all_ones_is_nan, negative_zero_is_nan, none };

/// A float with a sign, an exponent and a mantissa of the given widths.
template <class Bits, int Exponent, int Mantissa, Specials Kind>
struct SmallFloat {
  Bits bits;

  SmallFloat() = default;
  /// Rounds to the nearest value, ties to even. With `saturate`, overflow gives the largest value.
  template <class Number>
    requires std::is_convertible_v<Number, double>
  explicit constexpr SmallFloat(Number number, bool saturate = false)
      : bits(static_cast<Bits>(encode(static_cast<double>(number), saturate))) {}

  static constexpr SmallFloat from_bits(Bits bits) { return std::bit_cast<SmallFloat>(bits); }
  static constexpr SmallFloat largest() { return from_bits(largest_code); }

  constexpr operator float() const {
    if constexpr (Exponent == 8) return std::bit_cast<float>(uint32_t{bits} << 16);
    const uint32_t code = bits & (sign_bit - 1);
    float magnitude = 0;
    if (Kind == Specials::negative_zero_is_nan && bits == sign_bit) {
      magnitude = std::numeric_limits<float>::quiet_NaN();
    } else if (code > largest_code) {
      magnitude = Kind == Specials::ieee && code == largest_code + 1
                      ? std::numeric_limits<float>::infinity()
                      : std::numeric_limits<float>::quiet_NaN();
    } else if (code >> Mantissa == 0) {
      magnitude = static_cast<float>(code) * power_of_two(1 - bias - Mantissa);
    } else {
      magnitude = std::bit_cast<float>((code << (23 - Mantissa)) + (uint32_t{127 - bias} << 23));
    }
    return (bits & sign_bit) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr uint32_t sign_bit = 1U << (Exponent + Mantissa);
  static constexpr int bias =
      (1 << (Exponent - 1)) - (Kind == Specials::negative_zero_is_nan ? 0 : 1);
  static constexpr uint32_t largest_code =
      sign_bit - 1 -
      (Kind == Specials::ieee ? 1U << Mantissa : uint32_t{Kind == Specials::all_ones_is_nan});

  static constexpr float power_of_two(int exponent) {
    return std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23);
  }

  static constexpr uint32_t encode(double number, bool saturate) {
    const auto wide = std::bit_cast<uint64_t>(number);
    const uint32_t sign = wide >> 63 != 0 ? sign_bit : 0;
    const uint32_t nan = Kind == Specials::negative_zero_is_nan || Kind == Specials::none
                             ? sign_bit
                             : sign | (sign_bit - 1);
    if (number != number) return nan;

    const int exponent = static_cast<int>((wide >> 52) & 0x7ff) - 1023 + bias;
    const int dropped = 52 - Mantissa + (exponent < 1 ? 1 - exponent : 0);
    uint64_t code = 0;
    if (dropped < 60) {
      const uint64_t significand = (wide & ((1ULL << 52) - 1)) | (1ULL << 52);
      const uint64_t just_under_half = (1ULL << (dropped - 1)) - 1;
      code = (significand + just_under_half + ((significand >> dropped) & 1)) >> dropped;
      code += static_cast<uint64_t>(exponent < 1 ? 0 : exponent - 1) << Mantissa;
    }
    if (code > largest_code) {
      if (saturate || Kind == Specials::none) return sign | largest_code;
      return Kind == Specials::ieee ? sign | (largest_code + 1) : nan;
    }
    if (code == 0 && Kind == Specials::negative_zero_is_nan) return 0;
    return sign | static_cast<uint32_t>(code);
  }
};

using Float16 = SmallFloat<uint16_t, 5, 10, Specials::ieee>;
using BFloat16 = SmallFloat<uint16_t, 8, 7, Specials::ieee>;
using Float8E4M3FN = SmallFloat<uint8_t, 4, 3, Specials::all_ones_is_nan>;
using Float8E4M3FNUZ = SmallFloat<uint8_t, 4, 3, Specials::negative_zero_is_nan>;
using Float8E5M2 = SmallFloat<uint8_t, 5, 2, Specials::ieee>;
using Float8E5M2FNUZ = SmallFloat<uint8_t, 5, 2, Specials::negative_zero_is_nan>;
using Float6E2M3 = SmallFloat<uint8_t, 2, 3, Specials::none>;
using Float6E3M2 = SmallFloat<uint8_t, 3, 2, Specials::none>;
using Float4E2M1 = SmallFloat<uint8_t, 2, 1, Specials::none>;

/// A power of two, as block formats use for their scales.
struct Float8E8M0 {
  uint8_t bits;

  static constexpr Float8E8M0 from_bits(uint8_t bits) { return {bits}; }
  constexpr operator float() const {
    if (bits == 0xff) return std::numeric_limits<float>::quiet_NaN();
    return bits == 0 ? 0x1p-127F : std::bit_cast<float>(uint32_t{bits} << 23);
  }
};

/// An integer of fewer than 8 bits, in the low bits of a byte. Weights files pack them.
template <int Width, bool Signed>
struct SmallInt {
  static constexpr int lowest = Signed ? -(1 << (Width - 1)) : 0;
  static constexpr int highest = lowest + (1 << Width) - 1;
  uint8_t bits;

  SmallInt() = default;
  /// Keeps the low bits.
  explicit constexpr SmallInt(int64_t number)
      : bits(static_cast<uint8_t>(number & ((1 << Width) - 1))) {}

  static constexpr SmallInt from_bits(uint8_t bits) { return SmallInt(bits); }
  constexpr operator int() const { return bits > highest ? bits - (1 << Width) : bits; }
};

using Int4 = SmallInt<4, true>;
using UInt4 = SmallInt<4, false>;
using Int2 = SmallInt<2, true>;
using UInt2 = SmallInt<2, false>;

/// Field number `index` of a run of fields of up to 8 bits, the first in the lowest, as in ONNX.
constexpr uint8_t bit_field(const uint8_t* packed, int64_t index, int64_t bits) {
  const int64_t shift = index * bits % 8;
  const uint8_t* first = packed + index * bits / 8;
  const int both = first[0] | (shift + bits > 8 ? first[1] << 8 : 0);
  return static_cast<uint8_t>((both >> shift) & ((1 << bits) - 1));
}

/// The built-in type that holds every value of T, for use as Compute<T>.
template <class T>
struct ComputeType {
  using Type = T;
};
template <class Bits, int Exponent, int Mantissa, Specials Kind>
struct ComputeType<SmallFloat<Bits, Exponent, Mantissa, Kind>> {
  using Type = float;
};
template <>
struct ComputeType<Float8E8M0> {
  using Type = float;
};
template <int Width, bool Signed>
struct ComputeType<SmallInt<Width, Signed>> {
  using Type = int;
};

/// The type in which to calculate with elements of type T.
template <class T>
using Compute = typename ComputeType<T>::Type;

/// Whether T is a floating-point type of any width.
template <class T>
inline constexpr bool is_float = std::is_floating_point_v<Compute<T>>;

/// Whether T is one of the two floats of 16 bits.
template <class T>
inline constexpr bool is_16_bit_float = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

namespace detail {

// `condition ? yes : no` without a branch. A compiler moves the work for `yes` behind the branch of
// that operator, and then cannot vectorise it if it might raise a floating-point flag.
template <class T>
T pick(bool condition, T yes, T no) {
  if constexpr (std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    const Bits mask = Bits{0} - Bits{condition};
    return std::bit_cast<T>((std::bit_cast<Bits>(yes) & mask) | (std::bit_cast<Bits>(no) & ~mask));
  } else {
    return condition ? yes : no;
  }
}

// An integer as an unsigned one that is not promoted to int, so that overflow is defined.
template <class T>
auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

// C++ leaves a float beyond the range undefined. Here it gives the nearest limit, and NaN gives 0.
template <class Integer, class Float>
Integer truncate_within_range(Float x) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto lowest = static_cast<Float>(Limits::min());
  constexpr Float beyond = 2 * static_cast<Float>(Integer{1} << (Limits::digits - 1));
  if (x > lowest && x < beyond) return static_cast<Integer>(x);
  return x >= beyond ? Limits::max() : x <= lowest ? Limits::min() : 0;
}

}  // namespace detail
}  // namespace onnxconv
