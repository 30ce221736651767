// One pass of a reduction, from [outer, length, inner] to [outer, pieces, inner]. Several lanes of
// a workgroup share a piece of a line, and neighbouring invocations read neighbouring elements.
// A shader first defines the types Number and Total, and afterwards the functions declared here.
#ifndef ONNXCONV_REDUCE_LINES_GLSL
#define ONNXCONV_REDUCE_LINES_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

// As the enums of vulkan_reduce_lines.hpp.
const int term_plain = 0, term_absolute = 1, term_square = 2, term_power = 3, term_position = 4;
const int merge_sum = 0, merge_product = 1, merge_max = 2, merge_min = 3;
const int finish_none = 0, finish_mean = 1, finish_root = 2, finish_log = 3, finish_shifted_log = 4;
layout(constant_id = 1) const int term_kind = term_plain;
layout(constant_id = 2) const int merge_kind = merge_sum;
layout(constant_id = 3) const int finish_kind = finish_none;

PARAMETERS {
  int lines;
  int line_length;
  int inner;
  int lanes;
  int pieces;
  int piece_length;
  int reduced;
  uint start_low;
  uint start_high;
} p;
WRITES(1, Total, totals);
READS(2, Number, elements);
READS(3, Number, extremes);

// The total of nothing.
Total start();
// What element `k` of a line brings to its total.
Total term(Number x, int line, int k);
Total merge(Total a, Total b);
Total finish(Total total, int line);

shared Total partial_totals[gl_WorkGroupSize.x];

void main() {
  const int across = workgroup_size / p.lanes;
  const bool is_dense = p.inner == 1;
  const int lane = is_dense ? local_index() % p.lanes : local_index() / across;
  const int slot = is_dense ? local_index() / p.lanes : local_index() % across;
  const int line = group_index() / p.pieces * across + slot;
  const int piece = group_index() % p.pieces;
  const int outer = line / p.inner;
  const int column = line % p.inner;

  Total total = start();
  if (line < p.lines) {
    const int first = piece * p.piece_length;
    const int count = min(p.piece_length, p.line_length - first);
    for (int i = lane; i < count; i += p.lanes) {
      const int k = first + i;
      const Number x = elements[(outer * p.line_length + k) * p.inner + column];
      total = merge(total, term(x, line, k));
    }
  }
  // Each place is written only once, so one barrier serves a round.
  const int lane_step = is_dense ? 1 : across;
  for (int gap = p.lanes / 2; gap > 0; gap /= 2) {
    if (lane >= gap && lane < 2 * gap) partial_totals[local_index()] = total;
    barrier();
    if (lane < gap) total = merge(total, partial_totals[local_index() + gap * lane_step]);
  }
  if (lane == 0 && line < p.lines) {
    totals[(outer * p.pieces + piece) * p.inner + column] = finish(total, line);
  }
}

#endif
