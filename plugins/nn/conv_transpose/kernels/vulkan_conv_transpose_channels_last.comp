// Each phase of each group is a product of its own, so that no tap is multiplied by a gap between
// the inputs. Its depth is [the phase's taps][inputs].
#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_conv_phases.glsl"
#include "onnxconv/kernels/vulkan_panels.glsl"

#define Operands TransposedConv
#include "onnxconv/kernels/vulkan_product.glsl"

READS(7, float, x);
READS(7, vec4, x_vectors);
READS(8, vec4, weights);

int group;
int depth;
ivec2 phase;
Terms along_width;
Terms along_height;

int select_matrix(int matrix) {
  group = split_off(matrix, p.groups);
  phase.x = split_off(matrix, min(p.width.stride, p.width.inputs));
  phase.y = matrix;
  along_width = terms_of(p.width, p.width_period, phase.x);
  along_height = terms_of(p.height, p.height_period, phase.y);
  depth = along_height.count * along_width.count * p.group_inputs;
  return depth;
}

// The place among the phase's results, and the image.
ivec4 locate_row(int row) {
  const int column = split_off(row, (p.width.inputs + p.width.stride - 1) / p.width.stride);
  const int line = split_off(row, (p.height.inputs + p.height.stride - 1) / p.height.stride);
  return ivec4(column, line, row, 0);
}

// The terms along the width and the height, and the channel of x.
ivec3 split_depth(int k) {
  const int channel = group * p.group_inputs + split_off(k, p.group_inputs);
  const int term = split_off(k, along_width.count);
  return ivec3(term, k, channel);
}

// Where a row's element lies in x, or -1 if nowhere.
int left_offset(ivec4 row, int k) {
  const ivec3 term = split_depth(k);
  const int column = row.x + source_of(along_width, term.x);
  const int line = row.y + source_of(along_height, term.y);
  const int pixel = (row.z * p.height.outputs + line) * p.width.outputs + column;
  const bool inside = is_below(column, p.width.outputs) && is_below(line, p.height.outputs);
  return inside ? pixel * p.groups * p.group_inputs + term.z : -1;
}

vec4 load_left(ivec4 row, int k) {
  if (is_aligned) {
    const int offset = left_offset(row, k);
    return offset >= 0 ? x_vectors[offset >> 2] : vec4(0);
  }
  vec4 left;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const int offset = left_offset(row, k + i);
    left[i] = offset >= 0 && k + i < depth ? x[offset] : 0;
  }
  return left;
}

int right_offset(int k, int column) {
  const ivec3 term = split_depth(k);
  const int tap = tap_of(along_height, term.y) * p.width.kernel + tap_of(along_width, term.x);
  const int inputs = p.groups * p.group_inputs;
  return panel_vector(inputs, term.z, tap * padded_columns(layer.columns) + column);
}

mat4 load_right(int k, int column) {
  const int first = right_offset(k, column);
  mat4 right;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const int offset = is_aligned ? first + i * panel_width / 4 : right_offset(k + i, column);
    right[i] = is_aligned || k + i < depth ? weights[offset] : vec4(0);
  }
  return right;
}

int result_offset(int row) {
  const ivec4 place = locate_row(row);
  const int column = place.x * p.width.stride + phase.x;
  const int line = place.y * p.height.stride + phase.y;
  if (column >= p.width.inputs || line >= p.height.inputs) return -1;
  const int pixel = (place.z * p.height.inputs + line) * p.width.inputs + column;
  return pixel * epilogue.channels + group * layer.columns;
}

void compute_sums() { compute_product(); }
