// x^y. In floats, exp(y log x) would miss whole results such as 3^15, and a device may have no
// doubles. So it computes with pairs of floats, whose sum has about 44 bits.
#ifndef ONNXCONV_POWER_GLSL
#define ONNXCONV_POWER_GLSL

#include "onnxconv/kernels/vulkan_math.glsl"

precise vec2 exact_sum(float a, float b) {
  const float sum = a + b;
  const float from_b = sum - a;
  return vec2(sum, (a - (sum - from_b)) + (b - from_b));
}

// Halves of 12 bits multiply exactly. Vulkan does not promise that fma rounds only once.
precise vec2 exact_product(float a, float b) {
  const vec2 high = uintBitsToFloat(floatBitsToUint(vec2(a, b)) & 0xfffff000u);
  const vec2 low = vec2(a, b) - high;
  const float product = a * b;
  return vec2(product, high.x * high.y - product + high.x * low.y + low.x * high.y + low.x * low.y);
}

precise vec2 pair_sum(vec2 a, vec2 b) {
  const vec2 sum = exact_sum(a.x, b.x);
  return exact_sum(sum.x, sum.y + (a.y + b.y));
}

precise vec2 pair_product(vec2 a, vec2 b) {
  const vec2 product = exact_product(a.x, b.x);
  return exact_sum(product.x, product.y + (a.x * b.y + a.y * b.x));
}

// The natural logarithm of an ordinary size, from the series of 2 atanh((f - 1) / (f + 1)).
precise vec2 pair_log(float size, vec2 ln2) {
  int exponent;
  const float fraction = fraction_near_one(size, exponent);
  const vec2 divisor = exact_sum(fraction, 1.0);
  const float rough = (fraction - 1.0) / divisor.x;
  const vec2 rest = pair_sum(vec2(fraction - 1.0, 0.0), pair_product(vec2(-rough, 0.0), divisor));
  const vec2 t = exact_sum(rough, rest.x / divisor.x);
  const vec2 s = pair_product(t, t);
  const float tail = 1.0 / 7 + s.x * (1.0 / 9 + s.x * (1.0 / 11 + s.x * (1.0 / 13)));
  const vec2 third = vec2(0.3333333432674408, -9.934107758624577e-9);
  const vec2 series = pair_product(s, pair_sum(third, vec2(s.x * (0.2 + s.x * tail), 0.0)));
  const vec2 of_fraction = 2.0 * pair_sum(t, pair_product(t, series));
  return pair_sum(pair_product(vec2(float(exponent), 0.0), ln2), of_fraction);
}

precise float power_of_size(float size, float y) {
  if (size == 1.0) return 1.0;
  const float limit = (size > 1.0) == (y > 0.0) ? INFINITY : 0.0;
  if (!is_ordinary(size)) return limit;
  const vec2 ln2 = vec2(0.6931471824645996, -1.9046542121259336e-9);
  const vec2 logarithm = pair_log(size, ln2);
  if (abs(logarithm.x * y) > 105.0) return limit;
  const vec2 scaled = pair_product(logarithm, vec2(y, 0.0));
  const float n = roundEven(scaled.x * math_log2e);
  const vec2 r = pair_sum(scaled, pair_product(vec2(-n, 0.0), ln2));
  float tail = 1.0 / 720 + r.x * (1.0 / 5040 + r.x * (1.0 / 40320 + r.x * (1.0 / 362880)));
  tail = 1.0 / 6 + r.x * (1.0 / 24 + r.x * (1.0 / 120 + r.x * tail));
  const vec2 curve = pair_product(pair_product(r, r), exact_sum(0.5, r.x * tail));
  return times_power_of_two(pair_sum(vec2(1.0, 0.0), pair_sum(r, curve)).x, int(n));
}

precise float math_pow(float x, float y) {
  if (x == 1.0 || y == 0.0) return 1.0;
  const bool is_large = abs(y) >= 16777216.0;
  const bool is_whole = is_large || floor(y) == y;
  if (isnan(x) || isnan(y) || (x < 0.0 && !isinf(x) && !is_whole)) return NAN;
  const float size = power_of_size(abs(x), y);
  return is_whole && !is_large && (int(y) & 1) != 0 ? copysign(size, x) : size;
}

#endif
