#include "onnxconv/kernels/vulkan_shader.glsl"

#define Number float
bool is_extreme(float x, float extreme) { return x == extreme || isnan(x); }

#include "onnxconv/kernels/vulkan_reduce_integers.glsl"
