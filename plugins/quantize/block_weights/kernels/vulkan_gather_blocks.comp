#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_picks.glsl"
#include "onnxconv/kernels/vulkan_widened_rows.glsl"

layout(constant_id = 3) const int bits = 4;
layout(constant_id = 4) const bool has_zero_points = false;

PARAMETERS {
  int count;
  int codes;
  int indices;
  int rows;
  // The codes that one index takes at a time.
  int run;
  int block_axis_size;
  int block_axis_stride;
  int block_size;
  // The last dim of the scales.
  int last_scales;
  // The part of the table that is bound.
  int first_byte;
  int own_bytes;
} p;

READS(5, uint8_t, bytes);
READS(6, uint8_t, zero_points);

const int in_byte = 8 / bits;

int code_in(uint byte, int index) {
  return int(bitfieldExtract(byte, index % in_byte * bits, bits));
}

int scale_of(int code) {
  const int line = code / p.block_axis_stride;
  const int blocks = (p.block_axis_size + p.block_size - 1) / p.block_size;
  const int block = line / p.block_axis_size * blocks + line % p.block_axis_size / p.block_size;
  return block * p.block_axis_stride + code % p.block_axis_stride;
}

// Each row of them starts at a whole byte.
int zero_point(int scale) {
  if (!has_zero_points) return 1 << (bits - 1);
  const int start = scale / p.last_scales * ((p.last_scales + in_byte - 1) / in_byte);
  const int place = scale % p.last_scales;
  return code_in(uint(zero_points[start + place / in_byte]), place);
}

void main() {
  const int index = global_index();
  if (index >= p.count) return;
  const int run = index / p.run;
  const int row = pick(run % p.indices, p.rows);
  const int code = (run / p.indices * p.rows + row) * p.run + index % p.run;
  const int byte = code / in_byte - p.first_byte;
  if (code >= p.codes || byte < 0 || byte >= p.own_bytes) return;
  const int scale = scale_of(code);
  store_steps(index, code_in(uint(bytes[byte]), code) - zero_point(scale), scale);
}
