// The circular functions of vectors of floats and their inverses, under the names that they have
// for one number. They are within a few units in the last place.
#pragma once

#include <cmath>
#include <numbers>

#include "onnxconv/runtime/simd_math.hpp"

namespace onnxconv::simd {
namespace detail {

inline constexpr float half_pi = std::numbers::pi_v<float> / 2;

// sin(x + turns * pi / 2).
inline Floats turned_sine(Floats x, float turns) {
  const Floats n = round(x * (2 * std::numbers::inv_pi_v<float>));
  Floats r = x;
  for (const float part_of_half_pi : {0x1.92p0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F}) {
    r = multiply_add(n, -part_of_half_pi, r);
  }
  const Floats s = r * r;
  const Floats sine = r * polynomial(s, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
  const Floats cosine =
      polynomial(s, 1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  const Floats quadrant = multiply_add(floor((n + turns) * 0.25F), -4.0F, n + turns);
  const Floats value = select(quadrant == 1.0F || quadrant == 3.0F, cosine, sine);
  const Floats y = select(quadrant >= 2.0F, -value, value);
  // Further out, the products above are no longer exact.
  const Mask far_out = abs(x) > 8192.0F;
  if (!any(far_out)) return y;
  const auto of_number = [=](float a) { return turns == 0 ? std::sin(a) : std::cos(a); };
  return select(far_out, each_lane(of_number, x), y);
}

// asin(size) up to a half. Beyond that it is acos(size) / 2, where the same polynomial serves.
inline Floats folded_arcsine(Floats size, Mask beyond_half) {
  const Floats s = select(beyond_half, 0.5F * (1.0F - size), size * size);
  const Floats series =
      polynomial(s, 0.166667521F, 0.0749529749F, 0.0454703756F, 0.0241795145F, 0.0421663076F);
  const Floats t = select(beyond_half, sqrt(s), size);
  return multiply_add(t * s, series, t);
}

}  // namespace detail

inline Floats sin(Floats x) { return select(x == 0.0F, x, detail::turned_sine(x, 0)); }
inline Floats cos(Floats x) { return detail::turned_sine(x, 1); }
inline Floats tan(Floats x) { return sin(x) / cos(x); }
using std::cos;
using std::sin;
using std::tan;

inline Floats asin(Floats x) {
  const Mask beyond_half = abs(x) > 0.5F;
  const Floats angle = detail::folded_arcsine(abs(x), beyond_half);
  return copysign(select(beyond_half, multiply_add(angle, -2.0F, detail::half_pi), angle), x);
}
using std::asin;

inline Floats acos(Floats x) {
  const Mask beyond_half = abs(x) > 0.5F;
  const Floats angle = copysign(detail::folded_arcsine(abs(x), beyond_half), x);
  const Floats start = select(x < 0.0F, Floats(std::numbers::pi_v<float>), 0.0F);
  return select(beyond_half, multiply_add(angle, 2.0F, start), detail::half_pi - angle);
}
using std::acos;

inline Floats atan(Floats x) {
  const Floats size = abs(x);
  const Mask steep = size > 1.0F;
  const Floats t = select(steep, 1.0F / size, size);
  const Floats s = t * t;
  const Floats series = polynomial(s, -0.333331525F, 0.199937731F, -0.142110556F, 0.106660046F,
                                   -0.0755221397F, 0.0432118513F, -0.0163679235F, 2.92069092e-3F);
  const Floats angle = multiply_add(t * s, series, t);
  return copysign(select(steep, detail::half_pi - angle, angle), x);
}
using std::atan;

}  // namespace onnxconv::simd
