// Each invocation widens one input's weights for four outputs.
#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_narrow_numbers.glsl"
#include "onnxconv/kernels/vulkan_panels.glsl"

layout(constant_id = 1) const int code_kind = byte_kind;
layout(constant_id = 2) const bool has_nibbles = false;
layout(constant_id = 3) const bool has_scales = false;
layout(constant_id = 4) const bool has_zero_points = false;

PARAMETERS {
  int vectors;
  int inputs;
  int block_size;
} p;

WRITES(1, vec4, filters);
READS(2, uint, bytes);
READS(2, uvec2, halves);
READS(3, vec4, scales);
READS(4, uint, zero_points);

vec4 load_codes(int index, int k, int column) {
  if (code_kind != byte_kind) return widen_halves(code_kind, halves[index]);
  if (!has_nibbles) return widen_bytes(bytes[index]);
  const uint pairs = bytes[panel_vector((p.inputs + 1) / 2, k / 2, column)];
  return widen_bytes(pairs >> k % 2 * 4 & 0x0f0f0f0fu);
}

void main() {
  const int index = global_index();
  if (index >= p.vectors) return;
  const int line = index / (panel_width / 4);
  const int k = line % p.inputs;
  const int column = line / p.inputs * panel_width + index % (panel_width / 4) * 4;
  const int blocks = (p.inputs + p.block_size - 1) / p.block_size;
  const int block = panel_vector(blocks, k / p.block_size, column);
  const int middle = code_kind != byte_kind ? 0 : has_nibbles ? 8 : 128;
  const vec4 zero = has_zero_points ? widen_bytes(zero_points[block]) : vec4(middle);
  precise vec4 weights = load_codes(index, k, column) - zero;
  if (has_scales) weights *= scales[block];
  filters[index] = weights;
}
