// Finds the last update of each position, which is the one that counts.
#include "onnxconv/kernels/vulkan_shader.glsl"

PARAMETERS { int count; } p;
WRITES(1, int, last_updates);
READS(2, int, positions);

void main() {
  const int update = global_index();
  if (update < p.count) atomicMax(last_updates[positions[update]], update);
}
