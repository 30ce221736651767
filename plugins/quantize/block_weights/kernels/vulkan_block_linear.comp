#include "onnxconv/kernels/vulkan_shader.glsl"

#define DENSE_PARAMETERS \
  int blocks;            \
  float table[16];
#include "onnxconv/kernels/vulkan_dense.glsl"
#include "onnxconv/kernels/vulkan_narrow_numbers.glsl"
#include "onnxconv/kernels/vulkan_panels.glsl"

layout(constant_id = 7) const int bits = 4;
layout(constant_id = 8) const int block_size = 32;
layout(constant_id = 9) const int scale_kind = float32_kind;
layout(constant_id = 10) const int zero_kind = absent_kind;
layout(constant_id = 11) const bool has_table = false;

READS(8, uvec4, words);
READS_NUMBERS(9, scale_kind, load_scales)
READS_NUMBERS(10, zero_kind, load_zero_points)

const int in_word = 32 / bits;

vec4 look_up(uvec4 codes) {
  return vec4(p.table[codes.x], p.table[codes.y], p.table[codes.z], p.table[codes.w]);
}

// The codes of four successive inputs lie in one word, and share a block.
mat4 load_right(int k, int column) {
  const int block = panel_vector(p.blocks, k / block_size, column);
  const vec4 scale = load_scales(block);
  const vec4 zero = zero_kind == absent_kind ? vec4(1 << (bits - 1)) : load_zero_points(block);
  const uvec4 own = words[panel_vector(p.blocks * (block_size / in_word), k / in_word, column)];
  const int lowest = code_position(k & (in_word - 1), bits);
  mat4 right;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const uvec4 codes = bitfieldExtract(own, lowest + 8 * i, bits);
    const vec4 weights = (has_table ? look_up(codes) : vec4(codes) - zero) * scale;
    right[i] = is_aligned || k + i < p.depth ? weights : vec4(0);
  }
  return right;
}
