// Rounds each block of a row to whole steps of a 127th of its largest element.
#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_math.glsl"

layout(constant_id = 1) const int team = 1;

PARAMETERS {
  int count;
  int inputs;
  int block_size;
} p;

WRITES(1, float, rounded);
READS(2, float, x);

// Sizes order as their bits do, with a NaN above all.
shared uint sizes[workgroup_size];

void main() {
  const int block = global_index() / team;
  const int member = local_index() % team;
  const int blocks = (p.inputs + p.block_size - 1) / p.block_size;
  const int first = block % blocks * p.block_size;
  const int start = block / blocks * p.inputs + first;
  const int size = block < p.count ? min(p.block_size, p.inputs - first) : 0;
  uint own = 0;
  for (int i = member; i < size; i += team) own = max(own, magnitude_bits(x[start + i]));
  sizes[local_index()] = own;
  barrier();
  [[unroll]] for (int i = 0; i < team; ++i) own = max(own, sizes[local_index() - member + i]);
  const float largest = uintBitsToFloat(own);
  const float factor = largest > 1e-36 ? divide(127.0, largest) : 0;
  const float unit = divide(largest, 127.0);
  for (int i = member; i < size; i += team) {
    precise float value = roundEven(x[start + i] * factor) * unit;
    rounded[start + i] = value;
  }
}
