// Each group is a product whose rows are windows, read where they lie, with a depth of
// [taps][inputs].
#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_conv_axis.glsl"
#include "onnxconv/kernels/vulkan_panels.glsl"

struct Operands {
  ConvAxis frames;
  ConvAxis height;
  ConvAxis width;
  int inputs;
  int group_inputs;
  int depth;
};

#include "onnxconv/kernels/vulkan_product.glsl"

READS(7, float, x);
READS(7, vec4, x_vectors);
READS(8, vec4, weights);

int group;
int group_weights;

int select_matrix(int matrix) {
  group = matrix;
  group_weights = panel_vector(p.depth, 0, group * padded_columns(layer.columns));
  return p.depth;
}

// The window's corner, and its image.
ivec4 locate_row(int row) {
  const int column = window_start(p.width, split_off(row, p.width.outputs));
  const int line = window_start(p.height, split_off(row, p.height.outputs));
  const int frame = window_start(p.frames, split_off(row, p.frames.outputs));
  return ivec4(column, line, frame, row);
}

// Where a window's element lies in x, or -1 if it is padding.
int source_of(ivec4 window, int k) {
  // Division is slow, and most layers need not all of it.
  const int channel = p.depth == p.group_inputs ? k : split_off(k, p.group_inputs);
  ivec3 place = window.xyz;
  if (p.depth != p.group_inputs) {
    place.x += split_off(k, p.width.kernel) * p.width.dilation;
    if (p.frames.kernel == 1) {
      place.y += k * p.height.dilation;
    } else {
      place.y += split_off(k, p.height.kernel) * p.height.dilation;
      place.z += k * p.frames.dilation;
    }
  }
  const ivec3 size = ivec3(p.width.inputs, p.height.inputs, p.frames.inputs);
  const int pixel = ((window.w * size.z + place.z) * size.y + place.y) * size.x + place.x;
  const bool inside = all(lessThan(uvec3(place), uvec3(size)));
  return inside ? pixel * p.inputs + group * p.group_inputs + channel : -1;
}

vec4 load_left(ivec4 window, int k) {
  if (is_aligned) {
    const int source = source_of(window, k);
    return source >= 0 ? x_vectors[source >> 2] : vec4(0);
  }
  vec4 left;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const int source = source_of(window, k + i);
    left[i] = source >= 0 && k + i < p.depth ? x[source] : 0;
  }
  return left;
}

mat4 load_right(int k, int column) {
  mat4 right;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    const bool exists = is_aligned || k + i < p.depth;
    right[i] = exists ? weights[group_weights + panel_vector(p.depth, k + i, column)] : vec4(0);
  }
  return right;
}

int result_offset(int row) { return row * epilogue.channels + group * layer.columns; }

void compute_sums() { compute_product(); }
