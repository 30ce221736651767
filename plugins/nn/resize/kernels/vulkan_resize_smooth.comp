// Resizes the middle axis of [outer, size, inner], one result for each invocation.
#include "onnxconv/kernels/vulkan_shader.glsl"

PARAMETERS {
  int count;
  int size;
  int results;
  int inner;
  int taps;
} p;
WRITES(1, float, y);
READS(2, float, x);
// For each result on the axis: its first neighbour, and the weights of `taps` of them.
READS(3, int, firsts);
READS(4, float, weights);

// The bits of -0, the weight of a neighbour that only fills up a window. Its NaN must not spread.
const uint filler = 0x80000000u;

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  const int row = i / p.inner;
  const int outer = row / p.results;
  const int result = row - outer * p.results;
  const int first = (outer * p.size + firsts[result]) * p.inner + (i - row * p.inner);
  float sum = 0;
  for (int k = 0; k < p.taps; ++k) {
    const float weight = weights[result * p.taps + k];
    if (floatBitsToUint(weight) != filler) sum += x[first + k * p.inner] * weight;
  }
  y[i] = sum;
}
