// Floats as integers and back. Vulkan leaves open how a conversion rounds and whether it keeps
// subnormal numbers, so whatever must agree with the CPU to the bit goes through these.
#ifndef ONNXCONV_ROUNDING_GLSL
#define ONNXCONV_ROUNDING_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

const uint float_sign_bit = 0x80000000u;
const uint float_infinity_bits = 0x7f800000u;

uint magnitude_bits(float x) { return floatBitsToUint(x) & ~float_sign_bit; }
uint sign_bit_of(float x) { return floatBitsToUint(x) & float_sign_bit; }

// Whether it is neither zero, infinite nor NaN.
bool is_ordinary(float x) { return magnitude_bits(x) - 1u < float_infinity_bits - 1u; }

float copysign(float magnitude, float source) {
  return uintBitsToFloat(magnitude_bits(magnitude) | sign_bit_of(source));
}

// The size of an ordinary x as significand * 2^exponent, with a significand of exactly 24 bits.
uint significand_of(float x, out int exponent) {
  const uint bits = magnitude_bits(x);
  const int shift = max(23 - findMSB(bits), 0);
  exponent = max(int(bits >> 23), 1) - 150 - shift;
  return (bits << shift & 0x7fffffu) | 0x800000u;
}

// The bits of the float of 16 or 32 bits that is nearest to significand * 2^exponent, ties to even.
// The significand is not zero, and below 2^31.
uint nearest_bits(uint significand, int exponent, int exponent_width, int mantissa_width) {
  const int top = findMSB(significand);
  const int infinite = (1 << exponent_width) - 1;
  const int biased = exponent + top + infinite / 2;
  const int dropped = 30 - mantissa_width + max(1 - biased, 0);
  if (biased >= infinite) return uint(infinite) << mantissa_width;
  if (dropped > 31) return 0u;
  const uint aligned = significand << (30 - top);
  const uint kept = (aligned + (1u << (dropped - 1)) - 1u + (aligned >> dropped & 1u)) >> dropped;
  return (uint(max(biased - 1, 0)) << mantissa_width) + kept;
}

float nearest_float(uint significand, int exponent) {
  return uintBitsToFloat(nearest_bits(significand, exponent, 8, 23));
}

#endif
