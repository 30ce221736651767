// Gathers [blocks, picks, run] from [blocks, entries, run], one word for each invocation.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_picks.glsl"
#include "onnxconv/kernels/vulkan_words.glsl"

PARAMETERS {
  int count;
  int picks;
  int entries;
  int run;
  // The words of the data that are bound.
  int first;
  int end;
} p;
READS_WORDS(4)

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  const int row = i / p.run;
  const int block = row / p.picks;
  const int entry = pick(row - block * p.picks, p.entries);
  const int from = (block * p.entries + entry) * p.run + (i - row * p.run);
  if (from >= p.first && from < p.end) store_word(i, load_word(from - p.first));
}
