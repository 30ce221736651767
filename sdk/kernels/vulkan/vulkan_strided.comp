// Copies one word for each invocation, between positions that are linear in its coordinates.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_words.glsl"

PARAMETERS {
  int count;
  int rank;
  int from_offset;
  int to_offset;
  int shape[max_rank];
  int from_strides[max_rank];
  int to_strides[max_rank];
} p;
READS_WORDS(2)

void main() {
  int rest = global_index();
  if (rest >= p.count) return;
  int from = p.from_offset;
  int to = p.to_offset;
  for (int axis = p.rank - 1; axis > 0; --axis) {
    const int outer = rest / p.shape[axis];
    const int entry = rest - outer * p.shape[axis];
    from += entry * p.from_strides[axis];
    to += entry * p.to_strides[axis];
    rest = outer;
  }
  store_word(to + rest * p.to_strides[0], load_word(from + rest * p.from_strides[0]));
}
