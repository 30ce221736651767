#include "onnxconv/kernels/vulkan_shader.glsl"

#include "onnxconv/kernels/vulkan_panels.glsl"

layout(constant_id = 1) const int element_bytes = 4;
layout(constant_id = 2) const bool makes_words = false;

struct Axis {
  int size;
  int stride;
};

PARAMETERS {
  int count;
  Axis matrices;
  Axis columns;
  Axis runs;
  Axis rows;
  int width;
  int bits;
  int scales;
  int group_outputs;
} p;

WRITES(1, uint, packed_words);
WRITES(1, uint16_t, packed_halves);
WRITES(1, uint8_t, packed_bytes);
READS(2, uint, words);
READS(2, uint16_t, halves);
READS(2, uint8_t, bytes);
READS(3, float, scales);

uint code_at(int index) {
  const int in_byte = 8 / p.bits;
  return bitfieldExtract(uint(bytes[index / in_byte]), index % in_byte * p.bits, p.bits);
}

uint packed_word(int offset) {
  uint word = 0;
  for (int i = 0; i * p.bits < 32; ++i) {
    word |= code_at(offset * (8 / p.bits) + i) << code_position(i, p.bits);
  }
  return word;
}

// The bits of the result for the weight at an offset.
uint read_weight(int offset, int channel) {
  if (makes_words) return packed_word(offset);
  if (element_bytes == 1) return code_at(offset);
  if (element_bytes == 2) return uint(halves[offset]);
  if (p.scales == 0) return words[offset];
  return floatBitsToUint(uintBitsToFloat(words[offset]) * scales[p.scales == 1 ? 0 : channel]);
}

void main() {
  const int index = global_index();
  if (index >= p.count) return;
  const int line = index / p.width;
  const int run = line / p.rows.size;
  const int panel = run / p.runs.size;
  const int panels = (p.columns.size + p.width - 1) / p.width;
  const int matrix = panel / panels;
  const int column = panel % panels * p.width + index % p.width;
  const int offset = matrix * p.matrices.stride + run % p.runs.size * p.runs.stride +
                     line % p.rows.size * p.rows.stride + column * p.columns.stride;
  const uint bits =
      column < p.columns.size ? read_weight(offset, matrix * p.group_outputs + column) : 0;
  if (makes_words || element_bytes == 4) {
    packed_words[index] = bits;
  } else if (element_bytes == 2) {
    packed_halves[index] = uint16_t(bits);
  } else {
    packed_bytes[index] = uint8_t(bits);
  }
}
