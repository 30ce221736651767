// The functions that formulas build on. GLSL's own may be a few units off where the CPU is exact,
// and are undefined for NaN and outside their domain. The polynomials are those of simd_math.hpp.
#ifndef ONNXCONV_MATH_GLSL
#define ONNXCONV_MATH_GLSL

#include "onnxconv/kernels/vulkan_rounding.glsl"

const float math_ln2 = 0.693147181;
const float math_log2e = 1.44269504;

// Rounded correctly, so that Floor(a / b) is the CPU's. The remainder corrects an estimate, and is
// so small that its terms may wrap around.
float divide(float a, float b) {
  const uint sign_bit = sign_bit_of(a) ^ sign_bit_of(b);
  if (!is_ordinary(a) || !is_ordinary(b)) {
    // A device's own division promises nothing for an infinity or a NaN.
    const uvec2 sizes = uvec2(magnitude_bits(a), magnitude_bits(b));
    if (sizes.x == sizes.y || max(sizes.x, sizes.y) > float_infinity_bits) return NAN;
    return uintBitsToFloat((sizes.x > sizes.y ? float_infinity_bits : 0u) | sign_bit);
  }
  int above, below;
  const int dividend = int(significand_of(a, above));
  const int divisor = int(significand_of(b, below));
  const float inverse = 1.0 / float(divisor);
  int quotient = int(float(dividend) * inverse * 33554432.0);
  quotient += int(roundEven(float((dividend << 25) - quotient * divisor) * inverse));
  const int rest = (dividend << 25) - quotient * divisor;
  const float size = nearest_float(uint(2 * quotient + sign(rest)), above - below - 26);
  return uintBitsToFloat(floatBitsToUint(size) | sign_bit);
}

// Rounded correctly, in the same way.
float math_sqrt(float x) {
  if (!is_ordinary(x) || sign_bit_of(x) != 0u) return x < 0.0 || is_ordinary(x) ? NAN : x;
  int exponent;
  const int square = int(significand_of(x, exponent));
  const int shift = 26 - (exponent & 1);
  int root = int(sqrt(float(square) * float(1 << shift)));
  root += int(roundEven(float((square << shift) - root * root) / float(2 * root)));
  const int rest = (square << shift) - root * root;
  return nearest_float(uint(2 * root + sign(rest)), ((exponent - shift) >> 1) - 1);
}

// x, limited to [low, high]. A NaN comes through.
float within(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

// x * 2^n, for an n in [-252, 254].
precise float times_power_of_two(float x, int n) {
  const int part = n >> 1;
  return x * intBitsToFloat((part + 127) << 23) * intBitsToFloat((n - part + 127) << 23);
}

precise float math_exp(float x) {
  if (isnan(x)) return x;
  const float bounded = clamp(x, -105.0, 105.0);
  const float n = roundEven(bounded * math_log2e);
  const float r = (bounded - n * 0.693359375) + n * 2.12194440e-4;
  const float tail = 0.166665211 + r * (0.041668389 + r * (8.3687361e-3 + r * 1.381456e-3));
  return times_power_of_two(1.0 + r * (1.0 + r * (0.49999994 + r * tail)), int(n));
}

// The device's own 2^x and e^x, whose relative error grows to |x| * 2e-7.
float quick_exp2(float x) {
  return x >= 128.0 ? INFINITY : x >= -126.0 ? exp2(x) : isnan(x) ? x : 0.0;
}
precise float quick_exp(float x) { return quick_exp2(x * math_log2e); }

precise float math_expm1(float x) {
  const float tail = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040)));
  return abs(x) < 0.35 ? x * (1.0 + x * (0.5 + x * (1.0 / 6 + x * tail))) : math_exp(x) - 1.0;
}

// The size of an ordinary x as a fraction between the roots of 1/2 and 2, times 2^exponent.
float fraction_near_one(float x, out int exponent) {
  const uint significand = significand_of(x, exponent);
  const int shift = significand > 0xb504f3u ? 24 : 23;
  exponent += shift;
  return float(significand) * intBitsToFloat((127 - shift) << 23);
}

precise float math_log(float x) {
  if (magnitude_bits(x) == 0u) return -INFINITY;
  if (sign_bit_of(x) != 0u) return NAN;
  if (!is_ordinary(x)) return x;
  int exponent;
  const float f = fraction_near_one(x, exponent) - 1.0;
  const float t = f / (2.0 + f);
  const float s = t * t;
  const float series = s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9))));
  const float n = float(exponent);
  return n * 0.693359375 + (f - (t * (f - series) + n * 2.12194440e-4));
}

precise float math_log1p(float x) {
  const float sum = 1.0 + x;
  // The quotient undoes the rounding of the sum.
  return sum == 1.0 ? x : math_log(sum) * (x > 1e8 ? 1.0 : x / (sum - 1.0));
}

// Past their fitted ranges, the next two quotients rise above 1, so that the limits come out exact.

precise float math_tanh(float x) {
  const float bounded = within(x, -14.0, 14.0);
  const float s = bounded * bounded;
  const float above =
      1.0 + s * (0.133797199 + s * (3.49403592e-3 + s * (2.05835004e-5 + s * 1.33190952e-8)));
  const float below =
      1.0 + s * (0.467130333 + s * (0.0258710776 + s * (3.28309485e-4 + s * 7.76202967e-7)));
  return within(bounded * above / below, -1.0, 1.0);
}

precise float math_erf(float x) {
  const float bounded = within(x, -6.0, 6.0);
  const float s = bounded * bounded;
  float above = 3.76564288e-3 + s * (2.84883427e-4 + s * 2.05008428e-6);
  above = 1.12837911 + s * (0.190407053 + s * (0.052748803 + s * above));
  float below = 0.0149692679 + s * (1.16254203e-3 + s * 3.8091719e-5);
  below = 1.0 + s * (0.502076626 + s * (0.11410936 + s * below));
  return within(bounded * above / below, -1.0, 1.0);
}

#endif
