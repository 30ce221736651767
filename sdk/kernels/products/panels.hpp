// How weights are packed. The converter writes this layout, and the kernels read it.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/shape.hpp"

namespace onnxconv {

/// A packed matrix is [columns / 16][depth][16]: panels of this many columns, the last one padded
/// with zeros. One layout suits every vector width.
inline constexpr int64_t panel_width = 16;

/// The way from weights as they lie to panels. A matrix's depth is [runs][parts][rows].
struct PanelPlan {
  /// An axis of the weights, and the step along it.
  struct Axis {
    int64_t size = 1;
    int64_t stride = 0;
  };

  /// Of the result.
  Shape shape = {};
  Axis matrices = {};
  Axis columns = {};
  Axis runs = {};
  Axis parts = {};
  Axis rows = {};
  int64_t width = panel_width;
  /// How many successive rows of a column lie together: a power of 2, to which runs are padded.
  int64_t together = 1;
  /// Whether each part has only its share of the columns. They must fit one panel.
  bool diagonal = false;

  int64_t panels() const { return matrices.size * ceil_div(columns.size, width); }

  /// Fills the panels from `begin` up to `end` of a zeroed result. `read(offset, matrix, column)`
  /// gives the element for the weight at an offset.
  template <class T, class Read>
  void pack(T* result, const Read& read, int64_t begin = 0, int64_t end = INT64_MAX) const {
    const int64_t run_size = ceil_div(parts.size * rows.size, together) * together * width;
    const int64_t share = diagonal ? columns.size / parts.size : width;
    for (int64_t panel = begin; panel < min_dim(end, panels()); ++panel) {
      const int64_t matrix = panel / ceil_div(columns.size, width);
      const int64_t left = panel % ceil_div(columns.size, width) * width;
      for (int64_t line = 0; line < runs.size * parts.size; ++line) {
        const int64_t run = line / parts.size;
        const int64_t part = line % parts.size;
        const int64_t first = diagonal ? part * share : left;
        const int64_t last = min_dim(first + share, columns.size);
        const int64_t start = matrix * matrices.stride + run * runs.stride + part * parts.stride;
        for (int64_t row = 0; row < rows.size; ++row) {
          const int64_t k = part * rows.size + row;
          const int64_t lane = k & (together - 1);
          T* const to = result + (panel * runs.size + run) * run_size + (k - lane) * width + lane;
          const int64_t offset = start + row * rows.stride;
#pragma GCC unroll 8
          for (int64_t column = first; column < last; ++column) {
            to[(column - left) * together] = read(offset + column * columns.stride, matrix, column);
          }
        }
      }
    }
  }
};

}  // namespace onnxconv
