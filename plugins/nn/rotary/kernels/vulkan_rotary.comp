// Each invocation computes one element, from itself and the other of its pair.
#include "onnxconv/kernels/vulkan_shader.glsl"

layout(constant_id = 1) const bool is_interleaved = false;
layout(constant_id = 2) const bool has_wide_tables = false;
layout(constant_id = 3) const bool has_positions = false;

PARAMETERS {
  int count;
  int size;    // of a head
  int turned;  // of those elements
  int tokens;
  int token_stride;
  int item_stride;
  int rows;  // of the tables
  int columns;
  int row_of_item;  // the steps through the positions or, without those, through the rows
  int row_of_token;
} p;

WRITES(1, float, result);
WRITES(2, int64_t, bad_index);
READS(3, float, x);
READS(4, float, cosines);
READS(5, float, sines);
READS(6, int64_t, positions);

void main() {
  const int at = global_index();
  if (at >= p.count) return;
  int row = at / p.item_stride * p.row_of_item + at / p.token_stride % p.tokens * p.row_of_token;
  if (has_positions) {
    const int64_t position = positions[row];
    if (position < -p.rows || position >= p.rows) {
      bad_index[0] = position;
      return;
    }
    row = int(position) + (position < 0 ? p.rows : 0);
  }
  const int element = at % p.size;
  if (element >= p.turned) {
    result[at] = x[at];
    return;
  }
  const int gap = is_interleaved ? 1 : p.turned / 2;
  const bool is_second = element / gap % 2 == 1;
  const int pair = is_interleaved ? element / 2 : element % gap;
  const int angle = row * p.columns + (has_wide_tables ? element : pair);
  const float other = is_second ? x[at - gap] : -x[at + gap];
  precise const float turned = x[at] * cosines[angle] + other * sines[angle];
  result[at] = turned;
}
