// Cooperative matrices multiply float16, but x is float32. So each row is scaled by a power of two
// into float16's range, and multiplied twice: its leading bits, and what they leave. Together they
// hold 21 bits or more.
#include "onnxconv/kernels/vulkan_shader.glsl"

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require

#include "onnxconv/kernels/vulkan_panels.glsl"

struct Layer {
  int rows;
  int columns;
  int depth;
  int first_output;
};

#include "onnxconv/kernels/vulkan_layer.glsl"

layout(constant_id = 2) const int matrix_rows = 16;
layout(constant_id = 3) const int matrix_columns = 16;
layout(constant_id = 4) const int matrix_depth = 16;
layout(constant_id = 5) const bool is_aligned = false;

READS(7, float, x);
READS(7, vec4, x_vectors);
READS(8, uvec4, weights);

#define MATRIX(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, use>
#define Left MATRIX(float16_t, matrix_rows, matrix_depth, gl_MatrixUseA)
#define Right MATRIX(float16_t, matrix_depth, matrix_columns, gl_MatrixUseB)
#define Sums MATRIX(float, matrix_rows, matrix_columns, gl_MatrixUseAccumulator)
const int by_rows = gl_CooperativeMatrixLayoutRowMajor;

// Each of four subgroups has a quarter of the tile.
const int side = 64;
const int own_side = side / 2;
const int own_down = own_side / matrix_rows;
const int own_across = own_side / matrix_columns;
const int step_depth = 32;

// A uvec4 holds eight halves. One more in each line keeps the lines in different banks.
const int left_line = step_depth / 8 + 1;
const int right_line = side / 8 + 1;
shared uvec4 high_parts[side * left_line];
shared uvec4 low_parts[side * left_line];
shared uvec4 right_parts[step_depth * right_line];
shared float staged_sums[2 * matrix_rows * side];
// Of each row's largest finite element, as a float holds it.
shared int exponents[side];

int tile_top;
int tile_left;
Sums own_sums[own_down][own_across];

float power_of_two(int biased) { return intBitsToFloat(biased << 23); }
// It brings the row's elements below 2^15.
float row_scale(int row) { return power_of_two(268 - exponents[row]); }
float inverse_row_scale(int row) { return power_of_two(exponents[row] - 14); }

// Four elements of a row of the tile, with zeros past the edges of x.
vec4 load_left(int row, int k) {
  const int start = (tile_top + row) * layer.depth + k;
  const int count = tile_top + row < layer.rows ? layer.depth - k : 0;
  if (is_aligned) return count > 0 ? x_vectors[start >> 2] : vec4(0);
  vec4 left;
  [[unroll]] for (int i = 0; i < 4; ++i) left[i] = i < count ? x[start + i] : 0;
  return left;
}

void find_exponents() {
  for (int row = int(gl_SubgroupID); row < side; row += int(gl_NumSubgroups)) {
    ivec4 largest = ivec4(15);
    for (int k = int(gl_SubgroupInvocationID) * 4; k < layer.depth; k += int(gl_SubgroupSize) * 4) {
      const ivec4 own = floatBitsToInt(load_left(row, k)) >> 23 & 255;
      largest = max(largest, mix(own, ivec4(0), equal(own, ivec4(255))));
    }
    const int exponent = subgroupMax(max(max(largest.x, largest.y), max(largest.z, largest.w)));
    if (subgroupElect()) exponents[row] = exponent;
  }
}

uvec2 to_halves(vec4 numbers) { return uvec2(packHalf2x16(numbers.xy), packHalf2x16(numbers.zw)); }

// The high part is rounded to 11 bits as an integer, since a driver may round a conversion either
// way, or drop one that is undone at once. An infinity or a NaN is all in its high part.
void split(vec4 numbers, out uvec2 high, out uvec2 low) {
  const bvec4 is_finite = lessThan(abs(numbers), vec4(INFINITY));
  const vec4 leading = uintBitsToFloat(floatBitsToUint(numbers) + 0x1000u & ~0x1fffu);
  precise const vec4 rest = numbers - leading;
  high = to_halves(mix(numbers, leading, is_finite));
  low = to_halves(mix(vec4(0), rest, is_finite));
}

void stage_step(int first) {
  for (int i = local_index(); i < side * step_depth / 8; i += workgroup_size) {
    const int row = i / (step_depth / 8);
    const int eight = i % (step_depth / 8);
    uvec4 high;
    uvec4 low;
    split(load_left(row, first + eight * 8) * row_scale(row), high.xy, low.xy);
    split(load_left(row, first + eight * 8 + 4) * row_scale(row), high.zw, low.zw);
    high_parts[row * left_line + eight] = high;
    low_parts[row * left_line + eight] = low;
  }
  for (int i = local_index(); i < step_depth * side / 8; i += workgroup_size) {
    const int k = i / 2 % step_depth;
    const int eight = i / 2 / step_depth * 2 + i % 2;
    const int column = tile_left + eight * 8;
    const bool exists = first + k < layer.depth && column < layer.columns;
    right_parts[k * right_line + eight] =
        exists ? weights[panel_element(layer.depth, first + k, column) / 8] : uvec4(0);
  }
}

void multiply_step(int top, int left) {
  [[unroll]] for (int k = 0; k < step_depth; k += matrix_depth) {
    Right right[own_across];
    [[unroll]] for (int j = 0; j < own_across; ++j) {
      const int start = k * right_line + (left + j * matrix_columns) / 8;
      coopMatLoad(right[j], right_parts, start, right_line, by_rows);
    }
    [[unroll]] for (int i = 0; i < own_down; ++i) {
      const int start = (top + i * matrix_rows) * left_line + k / 8;
      Left high;
      Left low;
      coopMatLoad(high, high_parts, start, left_line, by_rows);
      coopMatLoad(low, low_parts, start, left_line, by_rows);
      [[unroll]] for (int j = 0; j < own_across; ++j) {
        own_sums[i][j] = coopMatMulAdd(high, right[j], own_sums[i][j]);
        own_sums[i][j] = coopMatMulAdd(low, right[j], own_sums[i][j]);
      }
    }
  }
}

// One row of matrices from each subgroup at a time.
void store_tile(int top, int left) {
  [[unroll]] for (int i = 0; i < own_down; ++i) {
    barrier();
    [[unroll]] for (int j = 0; j < own_across; ++j) {
      const int start = top / own_side * matrix_rows * side + left + j * matrix_columns;
      coopMatStore(own_sums[i][j], staged_sums, start, side, by_rows);
    }
    barrier();
    [[dont_unroll]] for (int at = local_index(); at < staged_sums.length(); at += workgroup_size) {
      const int line = at / side;
      const int row = line / matrix_rows * own_side + i * matrix_rows + line % matrix_rows;
      const int column = tile_left + at % side;
      if (tile_top + row >= layer.rows || column >= layer.columns) continue;
      finish_sum((tile_top + row) * epilogue.channels + layer.first_output + column,
                 staged_sums[at] * inverse_row_scale(row));
    }
  }
}

void compute_sums() {
  const int tiles_across = (layer.columns + side - 1) / side;
  tile_top = group_index() / tiles_across * side;
  tile_left = group_index() % tiles_across * side;
  const int top = int(gl_SubgroupID) / 2 * own_side;
  const int left = int(gl_SubgroupID) % 2 * own_side;
  find_exponents();
  [[unroll]] for (int i = 0; i < own_down; ++i) {
    [[unroll]] for (int j = 0; j < own_across; ++j) own_sums[i][j] = Sums(0);
  }
  for (int first = 0; first < layer.depth; first += step_depth) {
    barrier();
    stage_step(first);
    barrier();
    multiply_step(top, left);
  }
  store_tile(top, left);
}
