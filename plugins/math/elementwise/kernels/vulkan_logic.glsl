// The twins of logic.hpp, but for its bitwise functions. A shader first defines the type Number.
#ifndef ONNXCONV_LOGIC_GLSL
#define ONNXCONV_LOGIC_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

bool equal(Number a, Number b) { return a == b; }
bool less(Number a, Number b) { return a < b; }
bool less_or_equal(Number a, Number b) { return a <= b; }
bool greater(Number a, Number b) { return a > b; }
bool greater_or_equal(Number a, Number b) { return a >= b; }

bool is_nan(float x) { return isnan(x); }
bool is_inf(float x) { return isinf(x); }
bool is_inf(float x, uint negative, uint positive) {
  return isinf(x) && (x < 0.0 ? negative : positive) != 0u;
}

bool logical_and(uint a, uint b) { return (a & b) != 0u; }
bool logical_or(uint a, uint b) { return (a | b) != 0u; }
bool logical_xor(uint a, uint b) { return a != b; }
bool logical_not(uint x) { return x == 0u; }

Number where(uint condition, Number yes, Number no) { return condition != 0u ? yes : no; }

#endif
