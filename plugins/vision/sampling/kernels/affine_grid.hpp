// The grid with which grid_sample applies an affine map to images or volumes.
#pragma once

#include <array>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct AffineGridOptions {
  /// Whether -1 and 1 are the centres of the outermost pixels, and not their edges.
  bool align_corners = false;
};

namespace detail {

inline double pixel_centre(int64_t index, int64_t size, bool align_corners) {
  if (align_corners && size == 1) return -1;
  return static_cast<double>(2 * index + 1 - size) /
         static_cast<double>(align_corners ? size - 1 : size);
}

}  // namespace detail

/// theta is [N, r, r + 1] and size is {N, C, D1, ..., Dr}, with r = 2 or 3.
template <class T>
Tensor<T> affine_grid(Context& ctx, View<T> theta, const Shape& size,
                      const AffineGridOptions& options = {}) {
  const int axes = size.size() - 2;
  if (axes < 2 || axes > 3 || theta.shape() != Shape{size[0], axes, axes + 1}) {
    fail("AffineGrid cannot make a grid for ", size, " from matrices of ", theta.shape());
  }
  Shape shape{size[0]};
  shape.append(size.begin() + 2, size.end());
  shape.push_back(axes);
  Tensor<T> grid = ctx.allocate<T>(shape);
  const View<double> matrices = convert<double>(ctx, theta);
  ctx.parallel_for(grid.size() / axes, 15, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::array<double, 4> point{1, 1, 1, 1};
      int64_t rest = i;
      for (int k = 0; k < axes; ++k) {
        const int64_t length = shape[axes - k];
        point[k] = detail::pixel_centre(rest % length, length, options.align_corners);
        rest /= length;
      }
      for (int row = 0; row < axes; ++row) {
        double sum = 0;
        for (int k = 0; k <= axes; ++k) {
          sum += matrices[(rest * axes + row) * (axes + 1) + k] * point[k];
        }
        grid[i * axes + row] = static_cast<T>(sum);
      }
    }
  });
  return grid;
}

}  // namespace onnxconv
