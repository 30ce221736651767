// What Gemm does to its product.
#include "onnxconv/kernels/vulkan_shader.glsl"

layout(constant_id = 1) const bool adds = false;

PARAMETERS {
  int count;
  int columns;
  float alpha;
  float beta;
  int row_stride;
  int column_stride;
} p;

WRITES(1, float, y);
READS(2, float, c);

void main() {
  const int index = global_index();
  if (index >= p.count) return;
  precise float sum = p.alpha * y[index];
  if (adds) {
    sum += p.beta * c[index / p.columns * p.row_stride + index % p.columns * p.column_stride];
  }
  y[index] = sum;
}
