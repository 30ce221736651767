// Pools regions of images into bins of whole pixels.
#pragma once

#include <algorithm>
#include <cmath>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct MaxRoiPoolOptions {
  int64_t height = 1;
  int64_t width = 1;
  float spatial_scale = 1;
};

namespace detail {

struct PixelRange {
  int64_t begin;
  int64_t end;
};

// The pixels of bin `index` out of `bins`, where the region runs from one pixel through another.
template <class Real>
PixelRange roi_bin(Real from, Real through, int64_t index, int64_t bins, int64_t size) {
  const Real start = std::round(from);
  const Real bin = std::max<Real>(std::round(through) - start + 1, 1) / static_cast<Real>(bins);
  const auto clip = [&](Real position) {
    if (position >= static_cast<Real>(size)) return size;
    return position > 0 ? static_cast<int64_t>(position) : 0;
  };
  return {clip(start + std::floor(static_cast<Real>(index) * bin)),
          clip(start + std::ceil(static_cast<Real>(index + 1) * bin))};
}

template <class T>
T largest_pixel(const T* plane, int64_t width, PixelRange rows, PixelRange columns) {
  if (rows.begin >= rows.end || columns.begin >= columns.end) return T(0);
  T largest = plane[rows.begin * width + columns.begin];
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const T* line = plane + row * width;
    largest = std::max(largest, *std::max_element(line + columns.begin, line + columns.end));
  }
  return largest;
}

}  // namespace detail

/// Each region is {image, x1, y1, x2, y2}. An empty bin gives 0.
template <class T>
Tensor<T> max_roi_pool(Context& ctx, View<T> x, View<T> regions, const MaxRoiPoolOptions& options) {
  using Real = Compute<T>;
  if (x.rank() != 4 || regions.rank() != 2 || regions.dim(1) != 5) {
    fail("MaxRoiPool cannot pool ", x.shape(), " with regions of ", regions.shape());
  }
  const View<Real> boxes = convert<Real>(ctx, regions);
  for (int64_t i = 0; i < boxes.size(); i += 5) {
    if (!(boxes[i] >= 0 && boxes[i] < static_cast<Real>(x.dim(0)))) {
      fail("the batch index of region ", i / 5, " is not in ", x.shape());
    }
  }
  const int64_t channels = x.dim(1);
  const int64_t height = x.dim(2);
  const int64_t width = x.dim(3);
  Tensor<T> y = ctx.allocate<T>({regions.dim(0), channels, options.height, options.width});
  const int64_t bins = options.height * options.width;
  const Real scale = options.spatial_scale;
  ctx.parallel_for(y.dim(0) * bins, 20.0 * channels, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t region = i / bins;
      const int64_t bin = i % bins;
      const Real* box = boxes.data() + 5 * region;
      const auto rows = detail::roi_bin(box[2] * scale, box[4] * scale, bin / options.width,
                                        options.height, height);
      const auto columns = detail::roi_bin(box[1] * scale, box[3] * scale, bin % options.width,
                                           options.width, width);
      const T* image = x.data() + static_cast<int64_t>(box[0]) * channels * height * width;
      for (int64_t channel = 0; channel < channels; ++channel) {
        y[(region * channels + channel) * bins + bin] =
            detail::largest_pixel(image + channel * height * width, width, rows, columns);
      }
    }
  });
  return y;
}

}  // namespace onnxconv
