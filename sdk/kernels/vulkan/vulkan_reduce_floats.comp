#include "onnxconv/kernels/vulkan_shader.glsl"

#define Number float
#define Total float
#include "onnxconv/kernels/vulkan_math.glsl"
#include "onnxconv/kernels/vulkan_reduce_lines.glsl"

float start() { return uintBitsToFloat(p.start_low); }

// What log(sum(exp(x))) takes out of a line so as not to overflow.
float shift_of(int line) { return isinf(extremes[line]) ? 0.0 : extremes[line]; }

precise float term(float x, int line, int k) {
  if (term_kind == term_power) return math_exp(x - shift_of(line));
  return term_kind == term_absolute ? abs(x) : term_kind == term_square ? x * x : x;
}

precise float merge(float a, float b) {
  if (merge_kind == merge_max) return isnan(b) || a < b ? b : a;
  if (merge_kind == merge_min) return isnan(b) || b < a ? b : a;
  return merge_kind == merge_sum ? a + b : a * b;
}

precise float finish(float total, int line) {
  if (finish_kind == finish_mean) return divide(total, float(p.reduced));
  if (finish_kind == finish_root) return math_sqrt(total);
  if (finish_kind == finish_log) return math_log(total);
  if (finish_kind == finish_shifted_log) return math_log(total) + shift_of(line);
  return total;
}
