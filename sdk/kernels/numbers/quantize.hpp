// Between real numbers and their quantized form, with a scale per tensor, per axis or per block.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxconv/kernels/scale_layout.hpp"

namespace onnxconv {
namespace detail {

template <class Integer>
struct IntegerRange {
  static constexpr int lowest = std::numeric_limits<Integer>::min();
  static constexpr int highest = std::numeric_limits<Integer>::max();
};
template <int Width, bool Signed>
struct IntegerRange<SmallInt<Width, Signed>> : SmallInt<Width, Signed> {};

/// `number` rounded to even, plus `zero`, limited to the range of the type.
template <class Integer, class Real>
Integer round_saturated(Real number, int zero) {
  // Adding the offset rounds away the fraction, and leaves bits that count in steps of one. Unlike
  // a conversion, that cannot trap, so the compiler vectorizes it.
  using Bits = std::conditional_t<std::is_same_v<Real, float>, int32_t, int64_t>;
  constexpr auto offset = static_cast<Real>(Bits{3} << (std::numeric_limits<Real>::digits - 2));
  const Bits origin = std::bit_cast<Bits>(offset) - zero;
  const Bits bits = std::bit_cast<Bits>(number + offset);
  const Bits lowest = origin + IntegerRange<Integer>::lowest;
  const Bits highest = origin + IntegerRange<Integer>::highest;
  return static_cast<Integer>(std::min(std::max(bits, lowest), highest) - origin);
}

/// A number rounded to the type Precision, in the type in which that is calculated.
template <class Precision, class T>
Compute<Precision> in_precision(T number) {
  if constexpr (std::is_same_v<T, Precision>) {
    return number;
  } else {
    return static_cast<Precision>(static_cast<Compute<T>>(number));
  }
}

}  // namespace detail

/// x / scale + zero_point, rounded and saturated. The division has the given precision.
template <class Quantized, class Precision = float, class T, class Scale>
Tensor<Quantized> quantize(Context& ctx, View<T> x, View<Scale> scale,
                           std::type_identity_t<View<Quantized>> zero_point = {},
                           const QuantizeOptions& options = {}) {
  const auto finish = [saturate = options.saturate](auto steps, Quantized zero) {
    if constexpr (is_float<Quantized>) {
      return Quantized(steps + static_cast<float>(zero), saturate);
    } else {
      static_cast<void>(saturate);
      return detail::round_saturated<Quantized>(steps, zero);
    }
  };
  // Floats of 16 bits convert quickly only in whole runs.
  if constexpr (is_16_bit_float<Precision>) {
    const auto rounded = [&](auto all) {
      return convert<float>(ctx, convert<Precision>(ctx, all));
    };
    const View<float> steps = rounded(scale);
    const auto in_steps = [](float value, float step, Quantized) { return value / step; };
    const auto one = [=](float quotient, float, Quantized zero) { return finish(quotient, zero); };
    const View<float> quotients =
        rounded(detail::map_scaled<float>(ctx, rounded(x), steps, zero_point, options, in_steps));
    return detail::map_scaled<Quantized>(ctx, quotients, steps, zero_point, options, one);
  } else if constexpr (is_16_bit_float<T>) {
    return quantize<Quantized, Precision>(ctx, convert<float>(ctx, x), scale, zero_point, options);
  } else {
    const auto one = [=](T value, Scale step, Quantized zero) {
      using detail::in_precision;
      return finish(in_precision<Precision>(value) / in_precision<Precision>(step), zero);
    };
    return detail::map_scaled<Quantized>(ctx, x, scale, zero_point, options, one);
  }
}

/// (x - zero_point) * scale.
template <class Real = float, class Quantized, class Scale>
Tensor<Real> dequantize(Context& ctx, View<Quantized> x, View<Scale> scale,
                        std::type_identity_t<View<Quantized>> zero_point = {},
                        const QuantizeOptions& options = {}) {
  if constexpr (is_16_bit_float<Real>) {
    View<float> wide = dequantize(ctx, x, convert<float>(ctx, scale), zero_point, options);
    return ctx.writable(convert<Real>(ctx, std::move(wide)));
  } else {
    const auto one = [](Quantized value, Scale step, Quantized zero) {
      const float steps = static_cast<float>(value) - static_cast<float>(zero);
      return static_cast<Real>(steps * static_cast<float>(step));
    };
    return detail::map_scaled<Real>(ctx, x, scale, zero_point, options, one);
  }
}

}  // namespace onnxconv
