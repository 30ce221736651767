// Each invocation normalizes one element of [outer, length, inner] with the numbers of its line.
#include "onnxconv/kernels/vulkan_shader.glsl"

PARAMETERS {
  int count;
  int line_length;
  int inner;
  int means;
  int lines_of_mean;
  int scales;
  int lines_of_scale;
  float epsilon;
} p;

WRITES(1, float, result);
READS(2, float, x);
READS(3, float, mean);
READS(4, float, variance);
READS(5, float, scale);
READS(6, float, bias);

void main() {
  const int at = global_index();
  if (at >= p.count) return;
  const int line = at / (p.line_length * p.inner) * p.inner + at % p.inner;
  const int set = line / p.lines_of_mean % p.means;
  const int entry = line / p.lines_of_scale % p.scales;
  const float square = variance[set] + p.epsilon;
  const float inverse = square > 0 ? inversesqrt(square) : square == 0 ? INFINITY : NAN;
  precise const float y = (x[at] - mean[set]) * (scale[entry] * inverse) + bias[entry];
  result[at] = y;
}
