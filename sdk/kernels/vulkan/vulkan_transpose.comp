// Transposes one tile of a matrix for each workgroup, so that both its reads and its writes run
// along the memory. Element (row, column) goes from `column * from_stride + row` to
// `row * to_stride + column`.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_words.glsl"

layout(constant_id = 2) const int side = 32;

PARAMETERS {
  int rows;
  int columns;
  int from_stride;
  int to_stride;
  // The axes over which the matrices lie.
  int rank;
  int shape[max_rank];
  int from_strides[max_rank];
  int to_strides[max_rank];
} p;
READS_WORDS(2)

// An odd pitch spreads a column over all banks. The halves of 8 bytes lie a plane apart.
const int pitch = side + 1;
const int plane = side * pitch;
shared uint tile[(word_bytes + 3) / 4 * plane];

// Takes the innermost coordinate off a position.
int take(inout int position, int size) {
  const int entry = position % size;
  position /= size;
  return entry;
}

void main() {
  int rest = group_index();
  const int first_column = take(rest, (p.columns + side - 1) / side) * side;
  const int first_row = take(rest, (p.rows + side - 1) / side) * side;
  int from = first_column * p.from_stride + first_row;
  int to = first_row * p.to_stride + first_column;
  for (int axis = p.rank - 1; axis >= 0; --axis) {
    const int entry = take(rest, p.shape[axis]);
    from += entry * p.from_strides[axis];
    to += entry * p.to_strides[axis];
  }
  const int rows = p.rows - first_row;
  const int columns = p.columns - first_column;

  for (int i = local_index(); i < side * side; i += workgroup_size) {
    const int column = i / side;
    const int row = i % side;
    if (row >= rows || column >= columns) continue;
    const uvec4 word = load_word(from + column * p.from_stride + row);
    tile[row * pitch + column] = word.x;
    if (word_bytes == 8) tile[plane + row * pitch + column] = word.y;
  }
  barrier();
  for (int i = local_index(); i < side * side; i += workgroup_size) {
    const int row = i / side;
    const int column = i % side;
    if (row >= rows || column >= columns) continue;
    uvec4 word = uvec4(tile[row * pitch + column]);
    if (word_bytes == 8) word.y = tile[plane + row * pitch + column];
    store_word(to + row * p.to_stride + column, word);
  }
}
