// Packs the right operand of a product when it is not a weight.
#include "onnxconv/kernels/matrix_tile.hpp"

#include <algorithm>

namespace onnxconv {
namespace {

using simd::Floats;

// Packs `count` columns that are each dense, a square of vectors at a time.
void pack_transposed(const float* from, int64_t depth, int64_t count, int64_t stride, float* to) {
  for (int64_t first = 0; first < panel_width; first += Floats::size) {
    for (int64_t k = 0; k < depth; k += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, depth - k);
      std::array<Floats, Floats::size> square;
      for (int64_t i = 0; i < Floats::size; ++i) {
        square[i] = first + i < count ? Floats::load(from + (first + i) * stride + k, lanes) : 0.0F;
      }
      simd::transpose(square);
      for (int64_t i = 0; i < lanes; ++i) {
        square[i].store(to + (k + i) * panel_width + first);
      }
    }
  }
}

void pack_rows(const float* from, int64_t depth, int64_t count, int64_t stride, float* to) {
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t j = 0; j < panel_width; j += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, count - j);
      const Floats part = lanes > 0 ? Floats::load(from + k * stride + j, lanes) : 0.0F;
      part.store(to + k * panel_width + j);
    }
  }
}

}  // namespace

Panels pack_matrix(const float* from, int64_t depth, int64_t columns, int64_t depth_stride,
                   int64_t column_stride, float* to) {
  for (int64_t first = 0; first < columns && depth > 0; first += panel_width) {
    const int64_t count = std::min(panel_width, columns - first);
    const float* source = from + first * column_stride;
    float* panel = to + first * depth;
    if (column_stride == 1) {
      pack_rows(source, depth, count, depth_stride, panel);
    } else if (depth_stride == 1) {
      pack_transposed(source, depth, count, column_stride, panel);
    } else {
      for (int64_t i = 0; i < depth * panel_width; ++i) {
        const int64_t j = i % panel_width;
        panel[i] = j < count ? source[i / panel_width * depth_stride + j * column_stride] : 0;
      }
    }
  }
  return Panels::packed(to, depth);
}

}  // namespace onnxconv
