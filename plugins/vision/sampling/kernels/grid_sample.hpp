// Samples images of any rank at the places that a grid gives.
#pragma once

#include <cmath>
#include <type_traits>

#include "onnxconv/kernels/sample_taps.hpp"

namespace onnxconv {

enum class GridMode : uint8_t { linear, nearest, cubic };
enum class GridPadding : uint8_t { zeros, border, reflection };

struct GridSampleOptions {
  GridMode mode = GridMode::linear;
  GridPadding padding = GridPadding::zeros;
  /// Whether -1 and 1 are the centres of the outermost pixels, and not their edges.
  bool align_corners = false;
};

namespace sampling {

// The pixel that stands in for one outside the image.
inline int64_t padded_index(int64_t index, int64_t size, const GridSampleOptions& options) {
  if (options.padding == GridPadding::zeros || (index >= 0 && index < size)) return index;
  if (options.padding == GridPadding::border || size <= 1) return index < 0 ? 0 : size - 1;
  const int64_t period = options.align_corners ? 2 * size - 2 : 2 * size;
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - phase - (options.align_corners ? 0 : 1);
}

// Keys' cubic convolution kernel, for a distance from 0 to 2.
template <class Real>
Real cubic_weight(Real distance) {
  constexpr Real a = -0.75;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

template <class Real>
Real grid_position(Real coordinate, int64_t size, const GridSampleOptions& options) {
  return options.align_corners ? (coordinate + 1) / 2 * static_cast<Real>(size - 1)
                               : ((coordinate + 1) * static_cast<Real>(size) - 1) / 2;
}

template <class Real>
AxisTaps<Real> grid_taps(Real coordinate, int64_t size, const GridSampleOptions& options) {
  const Real position = bounded(grid_position(coordinate, size, options));
  const Real base =
      options.mode == GridMode::nearest ? std::nearbyint(position) : std::floor(position);
  const Real fraction = position - base;
  AxisTaps<Real> axis;
  const auto add = [&](int64_t step, Real weight) {
    axis.add(padded_index(static_cast<int64_t>(base) + step, size, options), weight, size);
  };
  if (options.mode == GridMode::nearest) {
    add(0, 1);
  } else if (options.mode == GridMode::linear) {
    add(0, 1 - fraction);
    add(1, fraction);
  } else {
    for (int step = -1; step <= 2; ++step) {
      add(step, cubic_weight(std::abs(fraction - static_cast<Real>(step))));
    }
  }
  return axis;
}

template <class T, class G>
Tensor<T> sample_grid(Context& ctx, const View<T>& x, const View<G>& grid,
                      const GridSampleOptions& options) {
  using Real = std::conditional_t<std::is_same_v<T, double>, double, G>;
  const int axes = x.rank() - 2;
  if (axes < 1 || grid.rank() != x.rank() || grid.dim(0) != x.dim(0) || grid.dim(-1) != axes) {
    fail("GridSample cannot sample ", x.shape(), " with a grid of ", grid.shape());
  }
  Shape shape = x.shape().slice(0, 2);
  shape.append(grid.shape().begin() + 1, grid.shape().end() - 1);
  Tensor<T> y = ctx.allocate<T>(shape);
  if (y.size() == 0) return y;

  const int64_t width = options.mode == GridMode::cubic ? 4 : 2;
  const Extent extent{.channels = shape[1],
                      .pixels = x.shape().product(2),
                      .samples = shape.product(2),
                      .most_taps = Shape::filled(axes, width).product()};
  for (int64_t image = 0; image < shape[0]; ++image) {
    const auto find_taps = [&](int64_t sample, Tap<Real>* taps) -> int64_t {
      const G* point = grid.data() + (image * extent.samples + sample) * axes;
      if (axes == 2 && options.mode == GridMode::linear) {
        const int64_t height = x.shape()[2];
        const Real row = grid_position<Real>(point[1], height, options);
        const Real column = grid_position<Real>(point[0], x.shape()[3], options);
        if (inner_linear_taps<Real>(row, column, height, x.shape()[3], 1, taps)) return 4;
      }
      taps[0] = {0, 1};
      int64_t count = 1;
      for (int axis = 0; axis < axes; ++axis) {
        const int64_t size = x.shape()[2 + axis];
        const auto coordinate = static_cast<Real>(point[axes - 1 - axis]);
        count = extend(taps, count, grid_taps(coordinate, size, options), size);
      }
      return count;
    };
    resample<Real>(ctx, x.data() + image * x.shape().product(1),
                   y.data() + image * shape.product(1), extent, find_taps);
  }
  return y;
}

}  // namespace sampling

/// x is [N, C, D1, ..., Dr], and grid is [N, E1, ..., Er, r] with the last axis's coordinate first.
template <class T, class G>
View<T> grid_sample(Context& ctx, View<T> x, View<G> grid, const GridSampleOptions& options = {}) {
  return convert<T>(ctx, sampling::sample_grid(ctx, convert<Compute<T>>(ctx, std::move(x)),
                                               convert<Compute<G>>(ctx, std::move(grid)), options));
}

}  // namespace onnxconv
