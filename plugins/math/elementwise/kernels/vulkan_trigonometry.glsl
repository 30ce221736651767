// The twins of trigonometry.hpp. GLSL's own sine is good to 2^-11, and only between -pi and pi.
#ifndef ONNXCONV_TRIGONOMETRY_GLSL
#define ONNXCONV_TRIGONOMETRY_GLSL

#include "onnxconv/kernels/vulkan_math.glsl"

const float half_pi = 1.57079633;

// The 32 bits of 2 / pi that end this many places after the point.
uint bits_of_two_over_pi(int places) {
  const uint words[] = {0u,          0xa2f9836eu, 0x4e441529u, 0xfc2757d1u,
                        0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu};
  const uint64_t pair = uint64_t(words[places >> 5]) << 32 | words[(places >> 5) + 1];
  return uint(pair >> (32 - (places & 31)));
}

// What is left of a finite size after the nearest whole number of quarter turns.
precise float reduce_angle(float size, out uint quarters) {
  if (size <= 8192.0) {
    const float n = roundEven(size * 0.636619772);
    quarters = uint(n);
    // Pi / 2 comes in parts so short that their products with n are exact.
    return size - n * 1.5703125 - n * 4.837512969970703e-4 - n * 7.549533620476723e-8 -
           n * 2.5633440682570896e-12;
  }
  // Payne and Hanek's way: the turns have 2 bits before the point, and whole circles overflow.
  int exponent;
  const uint64_t significand = significand_of(size, exponent);
  const uint64_t turns = (significand * bits_of_two_over_pi(exponent + 30) << 32) +
                         significand * bits_of_two_over_pi(exponent + 62) +
                         (significand * bits_of_two_over_pi(exponent + 94) >> 32);
  quarters = uint((turns + (1ul << 61)) >> 62);
  return times_power_of_two(float(int64_t(turns << 2)) * half_pi, -64);
}

// sin(|x| + turns * pi / 2).
precise float turned_sine(float x, uint turns) {
  if (isnan(x) || isinf(x)) return NAN;
  uint quarters;
  precise float r = reduce_angle(abs(x), quarters);
  const float s = r * r;
  const float odd = -1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880)));
  const float even = 1.0 / 24 + s * (-1.0 / 720 + s * (1.0 / 40320 + s * (-1.0 / 3628800)));
  const uint quadrant = quarters + turns;
  const float value = (quadrant & 1u) != 0u ? 1.0 + s * (-0.5 + s * even) : r + r * s * odd;
  return (quadrant & 2u) != 0u ? -value : value;
}

precise float math_sin(float x) { return copysign(1.0, x) * turned_sine(x, 0u); }
float math_cos(float x) { return turned_sine(x, 1u); }
float math_tan(float x) { return math_sin(x) / math_cos(x); }

// asin(size) up to a half. Beyond that it is acos(size) / 2, where the same polynomial serves.
precise float folded_arcsine(float size) {
  const float s = size > 0.5 ? 0.5 * (1.0 - size) : size * size;
  const float tail = 0.0454703756 + s * (0.0241795145 + s * 0.0421663076);
  const float t = size > 0.5 ? math_sqrt(s) : size;
  return t + t * s * (0.166667521 + s * (0.0749529749 + s * tail));
}

precise float math_asin(float x) {
  const float angle = folded_arcsine(abs(x));
  return copysign(abs(x) > 0.5 ? half_pi - 2.0 * angle : angle, x);
}

precise float math_acos(float x) {
  const float angle = copysign(folded_arcsine(abs(x)), x);
  return abs(x) > 0.5 ? 2.0 * angle + (x < 0.0 ? 2.0 * half_pi : 0.0) : half_pi - angle;
}

precise float math_atan(float x) {
  const float size = abs(x);
  const float t = size > 1e30 ? 0.0 : size > 1.0 ? 1.0 / size : size;
  const float s = t * t;
  float series = -0.0755221397 + s * (0.0432118513 + s * (-0.0163679235 + s * 2.92069092e-3));
  series = -0.333331525 + s * (0.199937731 + s * (-0.142110556 + s * (0.106660046 + s * series)));
  const float angle = t + t * s * series;
  return copysign(size > 1.0 ? half_pi - angle : angle, x);
}

#endif
