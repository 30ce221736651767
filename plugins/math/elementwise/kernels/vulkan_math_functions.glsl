// The twins of math_functions.hpp, in which math::floor is math_floor.
#ifndef ONNXCONV_MATH_FUNCTIONS_GLSL
#define ONNXCONV_MATH_FUNCTIONS_GLSL

#include "onnxconv/kernels/vulkan_hyperbolic.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"
#include "onnxconv/kernels/vulkan_power.glsl"
#include "onnxconv/kernels/vulkan_trigonometry.glsl"

float math_floor(float x) { return is_ordinary(x) ? copysign(floor(x), x) : x; }
float math_ceil(float x) { return is_ordinary(x) ? copysign(ceil(x), x) : x; }
float math_round(float x) { return is_ordinary(x) ? copysign(roundEven(x), x) : x; }

#endif
