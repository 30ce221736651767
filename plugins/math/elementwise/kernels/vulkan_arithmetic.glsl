// The twins of arithmetic.hpp for floats. vulkan_integer_arithmetic.glsl has those for integers.
#ifndef ONNXCONV_ARITHMETIC_GLSL
#define ONNXCONV_ARITHMETIC_GLSL

#include "onnxconv/kernels/vulkan_math.glsl"

precise float add(float a, float b) { return a + b; }
precise float subtract(float a, float b) { return a - b; }
precise float multiply(float a, float b) { return a * b; }
precise float negate(float x) { return -x; }
precise float square(float x) { return x * x; }
precise float cube(float x) { return x * x * x; }
float reciprocal(float x) { return divide(1.0, x); }
float divided_sum(float a, float b, float count) { return divide(add(a, b), count); }

// By long division, since the remainder is exact however large the quotient is.
float truncated_mod(float a, float b) {
  if (isnan(a) || isinf(a) || isnan(b) || magnitude_bits(b) == 0u) return NAN;
  if (magnitude_bits(a) < magnitude_bits(b)) return a;
  int above, below;
  const uint divisor = significand_of(b, below);
  uint rest = significand_of(a, above) % divisor;
  for (int places = above - below; places > 0; places -= 8) {
    rest = (rest << min(places, 8)) % divisor;
  }
  return copysign(rest == 0u ? 0.0 : nearest_float(rest, below), a);
}

precise float floor_mod(float a, float b) {
  const float rest = truncated_mod(a, b);
  if (rest == 0.0) return copysign(rest, b);
  return (rest < 0.0) != (b < 0.0) ? rest + b : rest;
}

float minimum(float a, float b) { return isnan(b) || b < a ? b : a; }
float maximum(float a, float b) { return isnan(b) || a < b ? b : a; }

float clip(float x, float low, float high) {
  const float raised = x < low ? low : x;
  return high < raised ? high : raised;
}

float relu(float x) { return x < 0.0 ? 0.0 : x; }
precise float leaky_relu(float x, float slope) { return x < 0.0 ? x * slope : x; }

float sign_(float x) { return x > 0.0 ? 1.0 : x < 0.0 ? -1.0 : x; }
float absolute(float x) { return uintBitsToFloat(magnitude_bits(x)); }

#endif
