// Keeps the elements on one side of a diagonal, and zeroes the others.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_words.glsl"

PARAMETERS {
  int count;
  int rows;
  int columns;
  int diagonal;
  int is_upper;
} p;
READS_WORDS(2)

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  const int diagonal = i % p.columns - i / p.columns % p.rows;
  const bool is_kept = p.is_upper != 0 ? diagonal >= p.diagonal : diagonal <= p.diagonal;
  store_word(i, is_kept ? load_word(i) : uvec4(0));
}
