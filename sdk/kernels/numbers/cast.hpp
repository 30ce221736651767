// Converts tensors between numeric types.
#pragma once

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

// These two use the processor's own conversions, where it has them.
void cast_run(const Float16* from, float* to, int64_t count, CastOptions options);
void cast_run(const float* from, Float16* to, int64_t count, CastOptions options);

template <class From, class To>
void cast_run(const From* from, To* to, int64_t count, CastOptions options) {
  // The compiler vectorises neither a test of each float's range nor a read of bools.
  if constexpr (std::is_same_v<From, float> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    if (std::count_if(from, from + count, [](float x) { return std::abs(x) < 0x1p31F; }) == count) {
      std::transform(from, from + count, to,
                     [](float x) { return static_cast<To>(static_cast<int32_t>(x)); });
      return;
    }
  }
  using Stored = std::conditional_t<std::is_same_v<From, bool>, unsigned char, From>;
  const auto* first = reinterpret_cast<const Stored*>(from);
  std::transform(first, first + count, to,
                 [options](Compute<Stored> x) { return cast_number<To>(x, options); });
}

}  // namespace detail

template <class To, class From>
[[gnu::noinline]] Tensor<To> cast(Context& ctx, View<From> input, CastOptions options = {}) {
  Tensor<To> result = ctx.allocate<To>(input.shape());
  const double cost = std::is_arithmetic_v<To> && std::is_arithmetic_v<From> ? 0.15 : 2;
  ctx.parallel_for(input.size(), cost, [&](int64_t begin, int64_t end) {
    detail::cast_run(input.data() + begin, result.data() + begin, end - begin, options);
  });
  return result;
}

}  // namespace onnxconv
