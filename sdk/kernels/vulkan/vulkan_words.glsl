// Tensors of any type as words of 1 to 16 bytes, for shaders that only move them. A word is the low
// part of a uvec4.
#ifndef ONNXCONV_WORDS_GLSL
#define ONNXCONV_WORDS_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

layout(constant_id = 1) const int word_bytes = 4;

// Defines `uvec4 load_word(int i)`.
#define READS_WORDS(slot)                                \
  READS(slot, uint8_t, from_1);                          \
  READS(slot, uint16_t, from_2);                         \
  READS(slot, uint, from_4);                             \
  READS(slot, uvec2, from_8);                            \
  READS(slot, uvec4, from_16);                           \
  uvec4 load_word(int i) {                               \
    if (word_bytes == 1) return uvec4(uint(from_1[i]));  \
    if (word_bytes == 2) return uvec4(uint(from_2[i]));  \
    if (word_bytes == 4) return uvec4(from_4[i]);        \
    if (word_bytes == 8) return uvec4(from_8[i], 0, 0);  \
    return from_16[i];                                   \
  }

// The result is always the first tensor.
WRITES(1, uint8_t, to_1);
WRITES(1, uint16_t, to_2);
WRITES(1, uint, to_4);
WRITES(1, uvec2, to_8);
WRITES(1, uvec4, to_16);

void store_word(int i, uvec4 word) {
  if (word_bytes == 1) to_1[i] = uint8_t(word.x);
  if (word_bytes == 2) to_2[i] = uint16_t(word.x);
  if (word_bytes == 4) to_4[i] = word.x;
  if (word_bytes == 8) to_8[i] = word.xy;
  if (word_bytes == 16) to_16[i] = word;
}

#endif
