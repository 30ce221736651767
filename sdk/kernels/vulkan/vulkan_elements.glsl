// The element types. TYPE_bits is what a tensor holds, from_TYPE makes a number of those bits, and
// to_TYPE does the reverse. Bits of fewer than 32 are passed as a uint, and so is a bool.
#ifndef ONNXCONV_ELEMENTS_GLSL
#define ONNXCONV_ELEMENTS_GLSL

#include "onnxconv/kernels/vulkan_rounding.glsl"

#define bool_bits uint8_t
#define int8_bits uint8_t
#define uint8_bits uint8_t
#define int16_bits uint16_t
#define uint16_bits uint16_t
#define float16_bits uint16_t
#define bfloat16_bits uint16_t
#define int32_bits uint
#define uint32_bits uint
#define float32_bits uint
#define int64_bits uint64_t
#define uint64_bits uint64_t

#define from_bool(bits) uint(uint(bits) != 0u)
#define from_int8(bits) bitfieldExtract(int(uint(bits)), 0, 8)
#define from_uint8(bits) uint(bits)
#define from_int16(bits) bitfieldExtract(int(uint(bits)), 0, 16)
#define from_uint16(bits) uint(bits)
#define from_float16(bits) widen_float16(uint(bits))
#define from_bfloat16(bits) uintBitsToFloat(uint(bits) << 16)
#define from_int32(bits) int(bits)
#define from_uint32(bits) uint(bits)
#define from_float32(bits) uintBitsToFloat(uint(bits))
#define from_int64(bits) int64_t(bits)
#define from_uint64(bits) uint64_t(bits)

#define to_bool(x) uint(x)
#define to_int8(x) uint(x)
#define to_uint8(x) uint(x)
#define to_int16(x) uint(x)
#define to_uint16(x) uint(x)
#define to_float16(x) narrow_float(x, 5)
#define to_bfloat16(x) narrow_float(x, 8)
#define to_int32(x) uint(x)
#define to_uint32(x) uint(x)
#define to_float32(x) floatBitsToUint(x)
#define to_int64(x) uint64_t(x)
#define to_uint64(x) uint64_t(x)

// unpackHalf2x16 may flush subnormal numbers to zero.
float widen_float16(uint bits) {
  const uint code = bits & 0x7fffu;
  const uint size = code < 0x400u    ? floatBitsToUint(float(code) * 5.9604644775390625e-8)
                    : code < 0x7c00u ? (code << 13) + (112u << 23)
                                     : code << 13 | float_infinity_bits;
  return uintBitsToFloat(size | (bits & 0x8000u) << 16);
}

// The bits of the nearest float of 16 bits, ties to even.
uint narrow_float(float x, int exponent_width) {
  const uint sign_bit = sign_bit_of(x) >> 16;
  if (magnitude_bits(x) == 0u) return sign_bit;
  if (magnitude_bits(x) > float_infinity_bits) return sign_bit | 0x7fffu;
  int exponent;
  const uint significand = significand_of(x, exponent);
  return sign_bit | nearest_bits(significand, exponent, exponent_width, 15 - exponent_width);
}

#endif
