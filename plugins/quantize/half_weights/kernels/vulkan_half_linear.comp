#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_dense.glsl"
#include "onnxconv/kernels/vulkan_narrow_numbers.glsl"
#include "onnxconv/kernels/vulkan_panels.glsl"

layout(constant_id = 7) const int weight_kind = float16_kind;

READS(8, uvec2, weights);

mat4 load_right(int k, int column) {
  mat4 right;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const bool exists = is_aligned || k + i < p.depth;
    const uvec2 halves = exists ? weights[panel_vector(p.depth, k + i, column)] : uvec2(0);
    right[i] = widen_halves(weight_kind, halves);
  }
  return right;
}
