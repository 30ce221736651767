// The grid with which grid_sample applies an affine map to images or volumes.
#pragma once

#include <array>
#include <numeric>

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
  Tensor<Compute<T>> grid = ctx.allocate<Compute<T>>(shape);
  if (grid.size() == 0) return ctx.allocate<T>(shape);
  const View<double> matrices = convert<double>(ctx, theta);
  const int64_t width = size.back();
  const Tensor<double> across = ctx.allocate<double>({width});
  for (int64_t i = 0; i < width; ++i) {
    across[i] = detail::pixel_centre(i, width, options.align_corners);
  }
  const auto cost = static_cast<double>(20 + width);
  ctx.parallel_for(grid.size() / (width * axes), cost, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      std::array<double, 4> point{0, 1, 1, 1};
      int64_t rest = line;
      for (int k = 1; k < axes; ++k) {
        const int64_t length = shape[axes - k];
        point[k] = detail::pixel_centre(rest % length, length, options.align_corners);
        rest /= length;
      }
      for (int row = 0; row < axes; ++row) {
        const double* const factors = &matrices[(rest * axes + row) * (axes + 1)];
        const double start = std::inner_product(factors + 1, factors + axes + 1, &point[1], 0.0);
        Compute<T>* const to = &grid[line * width * axes + row];
        for (int64_t i = 0; i < width; ++i) {
          to[i * axes] = static_cast<Compute<T>>(factors[0] * across[i] + start);
        }
      }
    }
  });
  return ctx.writable(convert<T>(ctx, View<Compute<T>>(std::move(grid))));
}

}  // namespace onnxconv
