#include "onnxconv/kernels/vulkan_shader.glsl"

// Converts each element as cast_number does.

#include "onnxconv/kernels/vulkan_elements.glsl"

// Each type is a kind, as in vulkan_cast.hpp, and a number of bytes.
const int kind_bool = 0, kind_unsigned = 1, kind_signed = 2, kind_float = 3, kind_bfloat = 4;
layout(constant_id = 1) const int from_kind = kind_float;
layout(constant_id = 2) const int from_width = 4;
layout(constant_id = 3) const int to_kind = kind_float;
layout(constant_id = 4) const int to_width = 4;

PARAMETERS { int count; } p;
WRITES(1, uint8_t, y8);
WRITES(1, uint16_t, y16);
WRITES(1, uint, y32);
WRITES(1, uint64_t, y64);
READS(2, uint8_t, x8);
READS(2, uint16_t, x16);
READS(2, uint, x32);
READS(2, uint64_t, x64);

float load_float(int i) {
  if (from_width == 4) return from_float32(x32[i]);
  if (from_kind == kind_bfloat) return from_bfloat16(x16[i]);
  return from_float16(x16[i]);
}

int64_t load_integer(int i) {
  if (from_width == 8) return int64_t(x64[i]);
  const uint bits = from_width == 4 ? x32[i] : from_width == 2 ? uint(x16[i]) : uint(x8[i]);
  if (from_kind != kind_signed) return int64_t(bits);
  return int64_t(bitfieldExtract(int(bits), 0, 8 * from_width));
}

// Beyond the range it gives the nearest limit, and for NaN 0. A narrow type keeps the low bits.
uint64_t truncated(float x) {
  if (isnan(x)) return 0ul;
  if (to_kind == kind_unsigned && to_width == 8 && x > 0.0) {
    return x >= 18446744073709551616.0 ? ~0ul : uint64_t(x);
  }
  if (to_width == 8 || (to_kind == kind_unsigned && to_width == 4)) {
    if (abs(x) < 9223372036854775808.0) return uint64_t(int64_t(x));
    return x > 0.0 ? ~0ul >> 1 : 1ul << 63;
  }
  return uint64_t(abs(x) < 2147483648.0 ? uint(int(x)) : x > 0.0 ? 0x7fffffffu : 0x80000000u);
}

const int exponent_width = to_kind == kind_float && to_width == 2 ? 5 : 8;

uint64_t cast_float(float x) {
  if (to_kind == kind_bool) return magnitude_bits(x) != 0u ? 1ul : 0ul;
  if (to_kind < kind_float) return truncated(x);
  return uint64_t(to_width == 4 ? to_float32(x) : narrow_float(x, exponent_width));
}

uint64_t cast_integer(int64_t x) {
  if (to_kind == kind_bool) return x != 0 ? 1ul : 0ul;
  if (to_kind < kind_float || x == 0) return uint64_t(x);
  const bool is_negative = from_kind == kind_signed && x < 0;
  const uint64_t size = uint64_t(is_negative ? -x : x);
  // The last bit stands for all that do not fit.
  const int excess = size >> 32 != 0 ? findMSB(uint(size >> 32)) + 2 : int(size >> 31);
  const uint significand = uint(size >> excess) | uint(size >> excess << excess != size);
  const int sign_place = 8 * to_width - 1;
  return uint64_t(uint(is_negative) << sign_place |
                  nearest_bits(significand, excess, exponent_width, sign_place - exponent_width));
}

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  const uint64_t bits =
      from_kind >= kind_float ? cast_float(load_float(i)) : cast_integer(load_integer(i));
  if (to_width == 8) y64[i] = bits;
  if (to_width == 4) y32[i] = uint(bits);
  if (to_width == 2) y16[i] = uint16_t(uint(bits));
  if (to_width == 1) y8[i] = uint8_t(uint(bits));
}
