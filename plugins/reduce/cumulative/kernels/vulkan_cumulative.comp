#include "onnxconv/kernels/vulkan_shader.glsl"

// Each invocation accumulates one piece of a line of [outer, length, inner].

layout(constant_id = 1) const bool has_floats = true;
layout(constant_id = 2) const bool multiplies = false;
// Whether it writes only the total of each piece, to [outer, pieces, inner].
layout(constant_id = 3) const bool only_totals = false;

PARAMETERS {
  int count;
  int line_length;
  int inner;
  int pieces;
  int piece_length;
  int is_exclusive;
  int is_reversed;
} p;
WRITES(1, float, float_results);
WRITES(1, int64_t, integer_results);
READS(2, float, floats);
READS(2, int64_t, integers);
// The total of all the pieces before each.
READS(3, float, float_carries);
READS(3, int64_t, integer_carries);

float real;
int64_t whole;

void store(int at) {
  if (has_floats) {
    float_results[at] = real;
  } else {
    integer_results[at] = whole;
  }
}

void take_in(int at) {
  if (has_floats) {
    real = multiplies ? real * floats[at] : real + floats[at];
  } else {
    whole = multiplies ? whole * integers[at] : whole + integers[at];
  }
}

void main() {
  const int index = global_index();
  if (index >= p.count) return;
  const int column = index % p.inner;
  const int piece = index / p.inner % p.pieces;
  const int outer = index / p.inner / p.pieces;
  real = multiplies ? 1.0 : 0.0;
  whole = multiplies ? 1l : 0l;
  if (!only_totals && piece > 0) {
    if (has_floats) real = float_carries[index];
    if (!has_floats) whole = integer_carries[index];
  }
  const int first = piece * p.piece_length;
  const int end = first + min(p.piece_length, p.line_length - first);
  for (int n = first; n < end; ++n) {
    const int k = p.is_reversed != 0 ? p.line_length - 1 - n : n;
    const int at = (outer * p.line_length + k) * p.inner + column;
    if (!only_totals && p.is_exclusive != 0) store(at);
    take_in(at);
    if (!only_totals && p.is_exclusive == 0) store(at);
  }
  if (only_totals) store(index);
}
