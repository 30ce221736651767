#include "onnxconv/kernels/vulkan_shader.glsl"

struct Operands {
  int depth;
  int batch_rank;
  int batch[max_rank];
  int a_strides[max_rank];
  int b_strides[max_rank];
};

#include "onnxconv/kernels/vulkan_product.glsl"

layout(constant_id = 7) const bool transposes_a = false;
layout(constant_id = 8) const bool transposes_b = false;

READS(7, float, a);
READS(7, vec4, a_vectors);
READS(8, float, b);
READS(8, vec4, b_vectors);

int a_start = 0;
int b_start = 0;
int result_start;

int select_matrix(int matrix) {
  result_start = matrix * layer.rows * layer.columns;
  for (int axis = p.batch_rank - 1; axis >= 0; --axis) {
    const int place = matrix % p.batch[axis];
    matrix /= p.batch[axis];
    a_start += place * p.a_strides[axis];
    b_start += place * p.b_strides[axis];
  }
  return p.depth;
}

ivec4 locate_row(int row) { return ivec4(a_start + (transposes_a ? row : row * p.depth)); }

vec4 load_left(ivec4 row, int k) {
  if (is_aligned) return a_vectors[(row.x + k) >> 2];
  const int stride = transposes_a ? layer.rows : 1;
  vec4 left;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    left[i] = k + i < p.depth ? a[row.x + (k + i) * stride] : 0;
  }
  return left;
}

// Four by four elements of a matrix that lies as [height][width], with zeros past its edges.
mat4 load_square(int height, int width, int top, int left) {
  mat4 square = mat4(0);
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const int start = b_start + (top + i) * width + left;
    if (is_aligned) {
      if (top + i < height) square[i] = b_vectors[start >> 2];
    } else {
      [[unroll]] for (int j = 0; j < 4; ++j) {
        if (top + i < height && left + j < width) square[i][j] = b[start + j];
      }
    }
  }
  return square;
}

mat4 load_right(int k, int column) {
  return transposes_b ? transpose(load_square(layer.columns, p.depth, column, k))
                      : load_square(p.depth, layer.columns, k, column);
}

int result_offset(int row) { return result_start + row * layer.columns; }

void compute_sums() { compute_product(); }
