#include "onnxconv/kernels/vulkan_shader.glsl"

#define Number int64_t
bool is_extreme(int64_t x, int64_t extreme) { return x == extreme; }

#include "onnxconv/kernels/vulkan_reduce_integers.glsl"
