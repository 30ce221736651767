// Copies one word for each invocation. On each axis, a table says where an entry comes from.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_words.glsl"

PARAMETERS {
  uvec4 filler;
  int count;
  // The words of the axes after the last that has a table.
  int run;
  int rank;
  int shape[max_rank];
  int strides[max_rank];
  int table_starts[max_rank];
} p;
READS_WORDS(2)
READS(3, int, tables);

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  int rest = i / p.run;
  const int within = i - rest * p.run;
  int from = 0;
  bool is_inside = true;
  for (int axis = p.rank - 1; axis >= 0; --axis) {
    const int outer = rest / p.shape[axis];
    const int source = tables[p.table_starts[axis] + rest - outer * p.shape[axis]];
    is_inside = is_inside && source >= 0;
    from += source * p.strides[axis];
    rest = outer;
  }
  uvec4 word = p.filler;
  if (is_inside) word = load_word(from * p.run + within);
  store_word(i, word);
}
