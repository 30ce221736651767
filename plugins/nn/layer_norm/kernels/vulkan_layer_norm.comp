// A team takes the mean of its row, then the squares of the deviations, and writes the results.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"
#include "onnxconv/kernels/vulkan_teams.glsl"

layout(constant_id = 1) const bool is_centered = true;
layout(constant_id = 2) const bool has_scale = false;
layout(constant_id = 3) const bool has_bias = false;
layout(constant_id = 4) const bool has_statistics = false;

PARAMETERS {
  Teams teams;
  int scale_stride;  // from row to row
  int bias_stride;
  float epsilon;
} p;

WRITES(1, float, result);
WRITES(2, float, means);
WRITES(3, float, factors);
READS(4, float, x);
READS(5, float, scale);
READS(6, float, bias);

float mean_of_row(float own_sum) {
  return divide(team_sum(p.teams, own_sum), float(p.teams.line_length));
}

void main() {
  const Member member = own_member(p.teams);
  float mean = 0;
  if (is_centered) {
    float sum = 0;
    FOR_OWN_ELEMENTS(p.teams, member, i, at) sum += x[at];
    mean = mean_of_row(sum);
  }
  float squares = 0;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    precise const float deviation = x[at] - mean;
    squares += deviation * deviation;
  }
  const float factor = divide(1, math_sqrt(mean_of_row(squares) + p.epsilon));
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    precise float y = (x[at] - mean) * factor;
    if (has_scale) y *= scale[member.line * p.scale_stride + i];
    if (has_bias) y += bias[member.line * p.bias_stride + i];
    result[at] = y;
  }
  if (has_statistics && leads(p.teams, member)) {
    means[member.line] = mean;
    factors[member.line] = factor;
  }
}
