// Weights, scales and zero points in the type that they came in, which a constant of the shader
// names by `number_kind`.
#ifndef ONNXCONV_NARROW_NUMBERS_GLSL
#define ONNXCONV_NARROW_NUMBERS_GLSL

#include "onnxconv/kernels/vulkan_elements.glsl"

const int absent_kind = 0;
const int float32_kind = 1;
const int float16_kind = 2;
const int bfloat16_kind = 3;
const int byte_kind = 4;

float widen_half(int kind, uint bits) {
  return kind == float16_kind ? from_float16(bits) : from_bfloat16(bits);
}

vec4 widen_halves(int kind, uvec2 bits) {
  return vec4(widen_half(kind, bits.x & 0xffffu), widen_half(kind, bits.x >> 16),
              widen_half(kind, bits.y & 0xffffu), widen_half(kind, bits.y >> 16));
}

vec4 widen_bytes(uint bits) { return vec4(uvec4(bits) >> uvec4(0, 8, 16, 24) & 0xffu); }

// Defines the function `vec4 name(int index)`, which reads a tensor in vectors of four.
#define READS_NUMBERS(slot, kind, name)                                                      \
  layout(binding = slot, std430) readonly buffer name##_of_32 { vec4 name##_floats[]; };     \
  layout(binding = slot, std430) readonly buffer name##_of_16 { uvec2 name##_halves[]; };    \
  layout(binding = slot, std430) readonly buffer name##_of_8 { uint name##_bytes[]; };       \
  vec4 name(int index) {                                                                     \
    if (kind == float32_kind) return name##_floats[index];                                   \
    if (kind == byte_kind) return widen_bytes(name##_bytes[index]);                          \
    return widen_halves(kind, name##_halves[index]);                                         \
  }

#endif
