// Adds what one coordinate of each row of indices contributes to its position in the data.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_picks.glsl"

PARAMETERS {
  int count;
  int depth;
  int coordinate;
  int size;
  int stride;
  // The first coordinate starts from a position that is linear in the row's own.
  int rank;
  int shape[max_rank];
  int strides[max_rank];
} p;
WRITES(1, int, positions);

int start_of(int row) {
  int position = 0;
  for (int axis = p.rank - 1; axis >= 0; --axis) {
    position += row % p.shape[axis] * p.strides[axis];
    row /= p.shape[axis];
  }
  return position;
}

void main() {
  const int row = global_index();
  if (row >= p.count) return;
  int position = p.coordinate == 0 ? start_of(row) : positions[row];
  if (p.depth > 0) position += pick(row * p.depth + p.coordinate, p.size) * p.stride;
  positions[row] = position;
}
