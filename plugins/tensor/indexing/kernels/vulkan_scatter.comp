// Writes one word of an update for each invocation, unless a later update has its position.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_words.glsl"

PARAMETERS {
  int count;
  int run;
} p;
READS_WORDS(2)
READS(3, int, positions);
READS(4, int, last_updates);

void main() {
  const int i = global_index();
  if (i >= p.count) return;
  const int update = i / p.run;
  const int position = positions[update];
  if (last_updates[position] == update) store_word(position * p.run + i % p.run, load_word(i));
}
