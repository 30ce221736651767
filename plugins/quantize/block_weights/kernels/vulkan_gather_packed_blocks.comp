#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_panels.glsl"
#include "onnxconv/kernels/vulkan_picks.glsl"
#include "onnxconv/kernels/vulkan_widened_rows.glsl"

layout(constant_id = 3) const int bits = 4;
layout(constant_id = 4) const bool has_zero_points = false;

PARAMETERS {
  int count;
  int blocks;
  int block_size;
  int rows;
  // The part of the table that is bound.
  int first_row;
  int own_rows;
} p;

READS(5, uint, words);
READS(6, uint8_t, zero_points);

const int in_word = 32 / bits;

void main() {
  const int index = global_index();
  if (index >= p.count) return;
  const int row_length = p.blocks * p.block_size;
  const int row = pick(index / row_length, p.rows) - p.first_row;
  if (row < 0 || row >= p.own_rows) return;
  const int k = index % row_length;
  const int block = panel_element(p.blocks, k / p.block_size, row);
  const uint word = words[panel_element(row_length / in_word, k / in_word, row)];
  const int code = int(bitfieldExtract(word, code_position(k % in_word, bits), bits));
  const int zero = has_zero_points ? int(uint(zero_points[block])) : 1 << (bits - 1);
  store_steps(index, code - zero, block);
}
