// The matrix product of all layers. A shader defines `struct Operands`, includes this, and defines
// the five functions below, which read that struct as `p`. Its `compute_sums` then calls
// `compute_product`. Its own constants and bindings both start at 7.
#ifndef ONNXCONV_PRODUCT_GLSL
#define ONNXCONV_PRODUCT_GLSL

struct Layer {
  int rows;
  int columns;
  int first_depth;
  int end_depth;
  int is_last_pass;
  Operands operands;
};

#include "onnxconv/kernels/vulkan_layer.glsl"

#define p layer.operands

// Makes the others refer to one of the products, and gives its depth.
int select_matrix(int matrix);
// Whatever `load_left` needs to know of a row.
ivec4 locate_row(int row);
// The row's elements from k on, with zeros past the depth. k is a multiple of 4 below the depth.
vec4 load_left(ivec4 row, int k);
// For the same four k, the elements from a column on, with zeros past the depth. The column is a
// multiple of 4, and what lies past the last one does not matter.
mat4 load_right(int k, int column);
// Where a row's first column lies in the result, or -1 if nowhere.
int result_offset(int row);

layout(constant_id = 2) const bool splits_depth = false;
layout(constant_id = 3) const int tile_rows = 16;
layout(constant_id = 4) const int tile_columns = 16;
// Each invocation has so many vectors of four columns.
layout(constant_id = 5) const int own_vectors = 1;
layout(constant_id = 6) const bool is_aligned = false;

// The depth that a tile loads at a time, in quads of four k.
const int step_quads = 4;
const int tile_vectors = tile_columns / 4;
// The invocations form a grid. Each has every `down`th row and every `across`th vector, so that
// neighbours read neighbouring addresses.
const int across = tile_vectors / own_vectors;
const int down = (workgroup_size + across - 1) / across;
const int own_rows = splits_depth ? tile_rows : (tile_rows + down - 1) / down;

// One step of the left operand as [row][quad] and of the right one as [k][vector], and later sums.
const int left_size = tile_rows * step_quads;
const int right_blocks = step_quads * tile_vectors;
const int step_size = left_size + 4 * right_blocks;
const int sums_size = workgroup_size * (splits_depth ? tile_rows : own_vectors);
shared vec4 staged[splits_depth || sums_size > step_size ? sums_size : step_size];

const int left_loads = (left_size + workgroup_size - 1) / workgroup_size;
const int right_loads = (right_blocks + workgroup_size - 1) / workgroup_size;

// The place of this workgroup's tile, and the end of the depth for it.
int tile_top;
int tile_left;
int tile_end;

float staged_sum(int index) { return staged[index / 4][index % 4]; }

vec4 add_quad(vec4 sums, vec4 left, mat4 right) {
  [[unroll]] for (int i = 0; i < 4; ++i) sums = fma(vec4(left[i]), right[i], sums);
  return sums;
}

// Rows past the last repeat it, so that loads need not check.
ivec4 locate_tile_row(int row) { return locate_row(min(tile_top + row, layer.rows - 1)); }

void store_sum(int row, int column, float sum) {
  if (tile_top + row >= layer.rows || tile_left + column >= layer.columns) return;
  const int start = result_offset(tile_top + row);
  if (start < 0) return;
  const int offset = start + tile_left + column;
  if (layer.first_depth > 0) sum += layer_result[offset];
  if (layer.is_last_pass != 0) {
    finish_sum(offset, sum);
  } else {
    layer_result[offset] = sum;
  }
}

// A few rows use each weight at once, so the workgroup shares out the depth and stages only sums.
void multiply_few_rows() {
  const int column = tile_left + local_index() % across * 4;
  ivec4 rows[own_rows];
  vec4 sums[own_rows];
  [[unroll]] for (int r = 0; r < own_rows; ++r) {
    rows[r] = locate_tile_row(r);
    sums[r] = vec4(0);
  }
  const int end = column < layer.columns ? tile_end : 0;
  for (int k = layer.first_depth + local_index() / across * 4; k < end; k += down * 4) {
    const mat4 right = load_right(k, column);
    [[unroll]] for (int r = 0; r < own_rows; ++r) {
      sums[r] = add_quad(sums[r], load_left(rows[r], k), right);
    }
  }
  [[unroll]] for (int r = 0; r < own_rows; ++r) {
    staged[r * workgroup_size + local_index()] = sums[r];
  }
  barrier();
  for (int i = local_index(); i < tile_rows * tile_columns; i += workgroup_size) {
    const int row = i / tile_columns;
    float sum = 0;
    for (int slice = 0; slice < down; ++slice) {
      sum += staged_sum((row * down + slice) * tile_columns + i % tile_columns);
    }
    store_sum(row, i % tile_columns, sum);
  }
}

// What an invocation holds of a tile: where its loads come from, the next step, and its sums.
ivec4 left_rows[left_loads];
vec4 next_left[left_loads];
mat4 next_right[right_loads];
vec4 own_sums[own_rows][own_vectors];

void load_step(int first) {
  const int left_k = first + local_index() % step_quads * 4;
  [[unroll]] for (int i = 0; i < left_loads; ++i) {
    const bool exists = i * workgroup_size + local_index() < left_size && left_k < tile_end;
    next_left[i] = exists ? load_left(left_rows[i], left_k) : vec4(0);
  }
  [[unroll]] for (int i = 0; i < right_loads; ++i) {
    const int block = i * workgroup_size + local_index();
    const int k = first + block / tile_vectors * 4;
    const int column = tile_left + block % tile_vectors * 4;
    const bool exists = block < right_blocks && k < tile_end && column < layer.columns;
    next_right[i] = exists ? load_right(k, column) : mat4(0);
  }
}

int right_place(int quad, int k, int vector) {
  return left_size + (quad * 4 + k) * tile_vectors + vector;
}

void stage_step() {
  [[unroll]] for (int i = 0; i < left_loads; ++i) {
    const int index = i * workgroup_size + local_index();
    if (index < left_size) staged[index] = next_left[i];
  }
  [[unroll]] for (int i = 0; i < right_loads; ++i) {
    const int block = i * workgroup_size + local_index();
    if (block < right_blocks) {
      [[unroll]] for (int k = 0; k < 4; ++k) {
        staged[right_place(block / tile_vectors, k, block % tile_vectors)] = next_right[i][k];
      }
    }
  }
}

void multiply_step() {
  for (int quad = 0; quad < step_quads; ++quad) {
    mat4 right[own_vectors];
    [[unroll]] for (int v = 0; v < own_vectors; ++v) {
      [[unroll]] for (int k = 0; k < 4; ++k) {
        right[v][k] = staged[right_place(quad, k, v * across + local_index() % across)];
      }
    }
    [[unroll]] for (int r = 0; r < own_rows; ++r) {
      const vec4 left = staged[(r * down + local_index() / across) * step_quads + quad];
      [[unroll]] for (int v = 0; v < own_vectors; ++v) {
        own_sums[r][v] = add_quad(own_sums[r][v], left, right[v]);
      }
    }
  }
}

// The sums pass through shared memory, a band of rows at a time. Neighbours then store neighbouring
// results, and the code holds one copy of the activation.
void store_tile() {
  const int own = local_index() / across * tile_vectors + local_index() % across;
  [[dont_unroll]] for (int band = 0; band < own_rows; ++band) {
    barrier();
    // Registers cannot be indexed by a variable.
    [[unroll]] for (int r = 0; r < own_rows; ++r) {
      [[unroll]] for (int v = 0; v < own_vectors; ++v) {
        if (r == band) staged[own + v * across] = own_sums[r][v];
      }
    }
    barrier();
    [[dont_unroll]] for (int i = local_index(); i < down * tile_columns; i += workgroup_size) {
      store_sum(band * down + i / tile_columns, i % tile_columns, staged_sum(i));
    }
  }
}

void multiply_tile() {
  [[unroll]] for (int i = 0; i < left_loads; ++i) {
    left_rows[i] = locate_tile_row((i * workgroup_size + local_index()) / step_quads);
  }
  [[unroll]] for (int r = 0; r < own_rows; ++r) {
    [[unroll]] for (int v = 0; v < own_vectors; ++v) own_sums[r][v] = vec4(0);
  }
  // Each step is on its way from memory while the one before it is multiplied.
  for (int first = layer.first_depth;; first += 4 * step_quads) {
    load_step(first);
    if (first > layer.first_depth) multiply_step();
    if (first >= tile_end) break;
    barrier();
    stage_step();
    barrier();
  }
  store_tile();
}

void compute_product() {
  const int tiles_across = (layer.columns + tile_columns - 1) / tile_columns;
  const int tiles_down = (layer.rows + tile_rows - 1) / tile_rows;
  const int band = group_index() / tiles_across;
  tile_left = group_index() % tiles_across * tile_columns;
  tile_top = band % tiles_down * tile_rows;
  tile_end = min(select_matrix(band / tiles_down), layer.end_depth);
  if (splits_depth) {
    multiply_few_rows();
  } else {
    multiply_tile();
  }
}

#endif
