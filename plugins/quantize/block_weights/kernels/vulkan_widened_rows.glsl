// The result and the scales of a lookup in a quantized table. Both have the type that the shader's
// constant 1 names, and the bindings 1 and 4.
#ifndef ONNXCONV_WIDENED_ROWS_GLSL
#define ONNXCONV_WIDENED_ROWS_GLSL

#include "onnxconv/kernels/vulkan_narrow_numbers.glsl"

layout(constant_id = 1) const int real_kind = float32_kind;

WRITES(1, float, result_floats);
WRITES(1, uint16_t, result_halves);
READS(4, float, scale_floats);
READS(4, uint16_t, scale_halves);

// Sets an element of the result to so many steps of a scale.
void store_steps(int index, int steps, int scale) {
  if (real_kind == float32_kind) {
    result_floats[index] = float(steps) * scale_floats[scale];
    return;
  }
  const float real = float(steps) * widen_half(real_kind, uint(scale_halves[scale]));
  result_halves[index] = uint16_t(real_kind == float16_kind ? to_float16(real) : to_bfloat16(real));
}

#endif
