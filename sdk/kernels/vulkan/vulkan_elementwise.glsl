// The frame of an elementwise shader, which vulkan_elementwise.hpp dispatches. The shader declares
// its RESULT and each OPERAND. If `locate()`, it stores a function of operand_0(), operand_1(), ...
#ifndef ONNXCONV_ELEMENTWISE_GLSL
#define ONNXCONV_ELEMENTWISE_GLSL

#include "onnxconv/kernels/vulkan_elements.glsl"

const int max_operands = 8;

// The axes that are left once all that can be are merged.
layout(constant_id = 1) const int merged_rank = 1;
// Bit K is set if operand K is a plain number.
layout(constant_id = 2) const int plain_operands = 0;

struct Operand {
  uint low_bits;
  uint high_bits;
  int start;
  int strides[max_rank];
};

// Here the innermost axis is the first.
PARAMETERS {
  int count;
  int dims[max_rank];
  Operand operands[max_operands];
} p;

int coordinates[merged_rank];

bool locate() {
  uint rest = uint(global_index());
  if (rest >= uint(p.count)) return false;
  [[unroll]] for (int axis = 0; axis < merged_rank - 1; ++axis) {
    coordinates[axis] = int(rest % uint(p.dims[axis]));
    rest /= uint(p.dims[axis]);
  }
  coordinates[merged_rank - 1] = int(rest);
  return true;
}

int position_in(int operand) {
  int position = p.operands[operand].start;
  [[unroll]] for (int axis = 0; axis < merged_rank; ++axis) {
    position += coordinates[axis] * p.operands[operand].strides[axis];
  }
  return position;
}

uint64_t plain_bits(int operand) {
  return uint64_t(p.operands[operand].high_bits) << 32 | p.operands[operand].low_bits;
}

#define RESULT(type, Number)                                                  \
  WRITES(1, type##_bits, results);                                            \
  void store(Number x) { results[global_index()] = type##_bits(to_##type(x)); }

#define OPERAND(k, type, Number)                                              \
  READS(2 + k, type##_bits, elements_##k);                                    \
  Number operand_##k() {                                                      \
    if ((plain_operands >> k & 1) != 0) return from_##type(plain_bits(k));    \
    return from_##type(elements_##k[position_in(k)]);                         \
  }

#endif
