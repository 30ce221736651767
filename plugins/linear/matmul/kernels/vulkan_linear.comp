#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_dense.glsl"
#include "onnxconv/kernels/vulkan_panels.glsl"

READS(8, vec4, weights);

mat4 load_right(int k, int column) {
  mat4 right;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const bool exists = is_aligned || k + i < p.depth;
    right[i] = exists ? weights[panel_vector(p.depth, k + i, column)] : vec4(0);
  }
  return right;
}
