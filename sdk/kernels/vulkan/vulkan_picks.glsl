// Indices of 4 or 8 bytes that may count from the end, for a shader that writes one result.
#ifndef ONNXCONV_PICKS_GLSL
#define ONNXCONV_PICKS_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

layout(constant_id = 2) const int index_bytes = 8;

WRITES(2, int64_t, bad_index);
READS(3, int, indices_4);
READS(3, int64_t, indices_8);

// Index i in [0, size). One that is out of range fails the call, and gives 0 meanwhile.
int pick(int i, int size) {
  int64_t index;
  if (index_bytes == 4) {
    index = indices_4[i];
  } else {
    index = indices_8[i];
  }
  if (index >= -size && index < size) return int(index < 0 ? index + size : index);
  bad_index[0] = index;
  return 0;
}

#endif
