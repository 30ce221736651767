// A reduction whose totals are integers. A shader first defines the type Number, and `is_extreme`.
#ifndef ONNXCONV_REDUCE_INTEGERS_GLSL
#define ONNXCONV_REDUCE_INTEGERS_GLSL

#define Total int64_t
#include "onnxconv/kernels/vulkan_reduce_lines.glsl"

int64_t start() { return int64_t(uint64_t(p.start_high) << 32 | p.start_low); }

int64_t term(Number x, int line, int k) {
  if (term_kind == term_position) return is_extreme(x, extremes[line]) ? int64_t(k) : start();
  const int64_t whole = int64_t(x);
  if (term_kind == term_absolute) return whole < 0 ? -whole : whole;
  return term_kind == term_square ? whole * whole : whole;
}

int64_t merge(int64_t a, int64_t b) {
  if (merge_kind == merge_max) return max(a, b);
  if (merge_kind == merge_min) return min(a, b);
  return merge_kind == merge_sum ? a + b : a * b;
}

int64_t finish(int64_t total, int line) {
  return finish_kind == finish_mean ? total / max(p.reduced, 1) : total;
}

#endif
