// Each workgroup takes one row.
#include "onnxconv/kernels/vulkan_workgroup.glsl"

PARAMETERS { int columns; } p;
WRITES(1, float, y);
READS(2, float, x);

void main() {
  const int first = group_index() * p.columns;
  const int end = first + p.columns;
  float sum = 0;
  for (int i = first + local_index(); i < end; i += workgroup_size) sum += x[i] * x[i];
  const float scale = inversesqrt(workgroup_sum(sum));
  for (int i = first + local_index(); i < end; i += workgroup_size) y[i] = x[i] * scale;
}
