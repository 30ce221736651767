// The product of a fully connected layer, but for `load_right`. DENSE_PARAMETERS may add members to
// its operands. x has binding 7.
#ifndef ONNXCONV_DENSE_GLSL
#define ONNXCONV_DENSE_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

struct Operands {
  int depth;
  int first_output;
#ifdef DENSE_PARAMETERS
  DENSE_PARAMETERS
#endif
};

#include "onnxconv/kernels/vulkan_product.glsl"

READS(7, float, x);
READS(7, vec4, x_vectors);

int select_matrix(int matrix) { return p.depth; }

ivec4 locate_row(int row) { return ivec4(row * p.depth); }

vec4 load_left(ivec4 row, int k) {
  if (is_aligned) return x_vectors[(row.x + k) >> 2];
  vec4 left;
  [[unroll]] for (int i = 0; i < 4; ++i) left[i] = k + i < p.depth ? x[row.x + k + i] : 0;
  return left;
}

int result_offset(int row) { return row * epilogue.channels + p.first_output; }

void compute_sums() { compute_product(); }

#endif
