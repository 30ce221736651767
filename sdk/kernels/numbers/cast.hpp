// Converts tensors between numeric types.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// How a number becomes a Float8E8M0, which is a power of two.
enum class PowerRounding : uint8_t { up, down, nearest };

struct CastOptions {
  /// Whether a number beyond the range of an 8-bit float gives the nearest one within it.
  bool saturate = true;
  PowerRounding round_mode = PowerRounding::up;
};

namespace detail {

// A narrow type keeps the low bits, as it does of an integer.
template <class To, class Float>
To float_to_integer(Float x) {
  if constexpr (std::is_same_v<To, uint64_t>) {
    if (x > 0) return truncate_within_range<uint64_t>(x);
  }
  constexpr bool wide = sizeof(To) == 8 || std::is_same_v<To, uint32_t>;
  return static_cast<To>(truncate_within_range<std::conditional_t<wide, int64_t, int32_t>>(x));
}

inline Float8E8M0 to_power_of_two(double x, CastOptions options) {
  constexpr Float8E8M0 nan{0xff};
  constexpr int bias = 127;
  const double size = std::abs(x);
  if (std::isnan(x)) return nan;
  if (size < 0x1p-127) return options.saturate ? Float8E8M0{0} : nan;
  if (size > 0x1p127) return options.saturate ? Float8E8M0{2 * bias} : nan;
  const int exponent = std::ilogb(size);
  const double fraction = std::scalbn(size, -exponent);
  const bool up = options.round_mode == PowerRounding::up
                      ? fraction > 1
                      : options.round_mode == PowerRounding::nearest && fraction >= 1.5;
  return {static_cast<uint8_t>(exponent + bias + static_cast<int>(up))};
}

}  // namespace detail

/// One number of a built-in type as a To. Every input has a defined result.
template <class To, class From>
To cast_number(From x, CastOptions options = {}) {
  if constexpr (std::is_same_v<To, Float8E8M0>) {
    return detail::to_power_of_two(static_cast<double>(x), options);
  } else if constexpr (is_float<To> && sizeof(To) == 1) {
    return To(x, options.saturate);
  } else if constexpr (is_float<From> && !is_float<To> && !std::is_same_v<To, bool>) {
    return detail::float_to_integer<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

namespace detail {

// Whether a cast may round to float on its way. An integer that a float cannot hold is beyond the
// range of float16 too.
template <class From, class To>
inline constexpr bool casts_through_float =
    is_16_bit_float<From> || (std::is_integral_v<From> && is_16_bit_float<To> &&
                              (sizeof(From) <= 2 || std::is_same_v<To, Float16>));

// Truncates floats a vector at a time. Gives false if one of them is beyond the range of int32.
template <class From, class To>
bool truncate_small(const From* from, To* to, int64_t count) {
  int32_t misfits = 0;
  for (int64_t i = 0; i < count; ++i) {
    const bool fits = std::abs(from[i]) < From{0x1p31F};
    misfits |= fits ? 0 : 1;
    to[i] = static_cast<To>(static_cast<int32_t>(pick(fits, from[i], From{0})));
  }
  return misfits == 0;
}

// Few processors convert vectors of such integers. Each half becomes the low bits of a double, and
// only their sum rounds.
inline double to_double(int64_t x) {
  const auto bits = static_cast<uint64_t>(x);
  const auto high = std::bit_cast<double>(bits >> 32 ^ std::bit_cast<uint64_t>(0x1p84 + 0x1p63));
  const auto low = std::bit_cast<double>((bits & UINT32_MAX) | std::bit_cast<uint64_t>(0x1p52));
  return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
}

inline constexpr int64_t cast_block = 1024;

// For at most `cast_block` elements.
template <class From, class To>
void cast_short_run(const From* from, To* to, int64_t count, CastOptions options) {
  if constexpr ((is_16_bit_float<From> && std::is_same_v<To, float>) ||
                (is_16_bit_float<To> && std::is_same_v<From, float>)) {
    convert_run(from, to, count);
  } else if constexpr (std::is_same_v<From, int64_t> && std::is_same_v<To, double>) {
    std::transform(from, from + count, to, [](int64_t x) { return to_double(x); });
  } else if constexpr (casts_through_float<From, To>) {
    alignas(alignment) std::array<float, cast_block> floats;
    cast_short_run(from, floats.data(), count, options);
    cast_short_run(floats.data(), to, count, options);
  } else {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                  !std::is_same_v<To, bool>) {
      if (truncate_small(from, to, count)) return;
    }
    // The compiler does not vectorise a read of bools.
    using Stored = std::conditional_t<std::is_same_v<From, bool>, unsigned char, From>;
    const auto* first = reinterpret_cast<const Stored*>(from);
    std::transform(first, first + count, to,
                   [options](Compute<Stored> x) { return cast_number<To>(x, options); });
  }
}

template <class From, class To>
void cast_run(const From* from, To* to, int64_t count, CastOptions options) {
  for (int64_t first = 0; first < count; first += cast_block) {
    cast_short_run(from + first, to + first, std::min(cast_block, count - first), options);
  }
}

}  // namespace detail

template <class To, class From>
[[gnu::noinline]] Tensor<To> cast(Context& ctx, View<From> input, CastOptions options = {}) {
  Tensor<To> result = ctx.allocate<To>(input.shape());
  const double cost =
      (is_float<To> && sizeof(To) == 1) || (is_float<From> && sizeof(From) == 1) ? 2 : 0.15;
  ctx.parallel_for(input.size(), cost, [&](int64_t begin, int64_t end) {
    detail::cast_run(input.data() + begin, result.data() + begin, end - begin, options);
  });
  return result;
}

}  // namespace onnxconv
