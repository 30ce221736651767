#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_panels.glsl"
#include "onnxconv/kernels/vulkan_picks.glsl"

layout(constant_id = 1) const int element_bytes = 4;

PARAMETERS {
  int count;
  int row_length;
  int rows;
  // The part of the table that is bound.
  int first_row;
  int own_rows;
} p;

WRITES(1, uint, result_words);
WRITES(1, uint16_t, result_halves);
READS(4, uint, words);
READS(4, uint16_t, halves);

void main() {
  const int index = global_index();
  if (index >= p.count) return;
  const int row = pick(index / p.row_length, p.rows) - p.first_row;
  if (row < 0 || row >= p.own_rows) return;
  const int offset = panel_element(p.row_length, index % p.row_length, row);
  if (element_bytes == 4) {
    result_words[index] = words[offset];
  } else {
    result_halves[index] = halves[offset];
  }
}
