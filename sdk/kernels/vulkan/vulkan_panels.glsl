// Packed weights, [columns / 16][depth][16], as panels.hpp and packing.hpp describe them.
#ifndef ONNXCONV_PANELS_GLSL
#define ONNXCONV_PANELS_GLSL

const int panel_width = 16;

int padded_columns(int columns) { return (columns + panel_width - 1) / panel_width * panel_width; }

// Where an element lies. Neither k nor the column is negative, which the shifts rely on.
int panel_element(int depth, int k, int column) {
  return ((column >> 4) * depth + k) * panel_width + (column & 15);
}

// The same in vectors of four, for a column that is a multiple of 4.
int panel_vector(int depth, int k, int column) {
  return ((column >> 4) * depth + k) * (panel_width / 4) + (column >> 2 & 3);
}

// The lowest bit of a packed word's code number `index`.
int code_position(int index, int bits) { return (index & 3) * 8 + (index >> 2) * bits; }

#endif
