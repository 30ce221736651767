// Pools regions of images into bins, from samples between the pixels.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct RoiAlignOptions {
  int64_t height = 1;
  int64_t width = 1;
  /// The samples of a bin along each axis, or 0 for about one to a pixel.
  int64_t sampling_ratio = 0;
  float spatial_scale = 1;
  bool half_pixel = true;
  /// Takes the largest weighted pixel, and not the mean of the samples.
  bool max = false;
};

namespace detail {

// Where a region's samples fall along one axis.
template <class Real>
class RoiAxis {
 public:
  struct Sample {
    int64_t low = 0;
    int64_t high = 0;
    Real low_weight = 0;
    Real high_weight = 0;
  };

  RoiAxis(Context& ctx, Real from, Real to, int64_t bins, int64_t size,
          const RoiAlignOptions& options) {
    const Real shift = options.half_pixel ? 0.5 : 0;
    const Real start = from * options.spatial_scale - shift;
    const Real length = to * options.spatial_scale - shift - start;
    const Real bin = (options.half_pixel ? length : std::max<Real>(length, 1)) / bins;
    const Real wanted = options.sampling_ratio > 0 ? options.sampling_ratio : std::ceil(bin);
    if (!(wanted <= 0x1p16)) fail("RoiAlign got a region that is far too large, or not a number");
    count_ = static_cast<int64_t>(std::max<Real>(wanted, 0));
    samples_ = ctx.allocate<Sample>({bins, count_});
    for (int64_t i = 0; i < samples_.size(); ++i) {
      const Real within = (static_cast<Real>(i % count_) + Real{0.5}) * bin / count_;
      const int64_t index = i / count_;
      samples_[i] = locate(start + static_cast<Real>(index) * bin + within, size);
    }
  }

  int64_t count() const { return count_; }
  std::span<const Sample> bin(int64_t index) const {
    return {samples_.data() + index * count_, static_cast<size_t>(count_)};
  }

 private:
  static Sample locate(Real position, int64_t size) {
    if (!(position >= -1 && position <= static_cast<Real>(size))) return {};
    const auto low = static_cast<int64_t>(std::max<Real>(position, 0));
    if (low >= size - 1) return {size - 1, size - 1, 1, 0};
    const Real fraction = std::max<Real>(position, 0) - static_cast<Real>(low);
    return {low, low + 1, 1 - fraction, fraction};
  }

  int64_t count_ = 0;
  Tensor<Sample> samples_;
};

template <class Real, class Samples>
Real pool_bin(const Real* plane, int64_t width, Samples rows, Samples columns, bool max) {
  if (rows.empty() || columns.empty()) return 0;
  Real pooled = max ? -std::numeric_limits<Real>::infinity() : 0;
  for (const auto& row : rows) {
    const Real* above = plane + row.low * width;
    const Real* below = plane + row.high * width;
    for (const auto& column : columns) {
      const Real a = row.low_weight * column.low_weight * above[column.low];
      const Real b = row.low_weight * column.high_weight * above[column.high];
      const Real c = row.high_weight * column.low_weight * below[column.low];
      const Real d = row.high_weight * column.high_weight * below[column.high];
      pooled = max ? std::max({pooled, a, b, c, d}) : pooled + (a + b + c + d);
    }
  }
  return max ? pooled : pooled / static_cast<Real>(rows.size() * columns.size());
}

}  // namespace detail

/// Each region is {x1, y1, x2, y2}, in the image of x that `images` names.
template <class T>
View<T> roi_align(Context& ctx, View<T> x, View<T> regions, View<int64_t> images,
                  const RoiAlignOptions& options = {}) {
  using Real = Compute<T>;
  if (x.rank() != 4 || x.shape().product(2) == 0 || regions.shape() != Shape{images.size(), 4}) {
    fail("RoiAlign cannot pool ", x.shape(), " with regions of ", regions.shape(),
         " and batch indices of ", images.shape());
  }
  const View<Real> pixels = convert<Real>(ctx, x);
  const View<Real> corners = convert<Real>(ctx, regions);
  const int64_t channels = x.dim(1);
  const int64_t width = x.dim(3);
  const int64_t area = x.dim(2) * width;
  Tensor<Real> y = ctx.allocate<Real>({images.size(), channels, options.height, options.width});
  const int64_t bins = options.height * options.width;
  for (int64_t region = 0; region < images.size(); ++region) {
    const int64_t image = images[region];
    if (image < 0 || image >= x.dim(0)) fail("batch index ", image, " is not in ", x.shape());
    const Real* box = corners.data() + 4 * region;
    const detail::RoiAxis<Real> rows(ctx, box[1], box[3], options.height, x.dim(2), options);
    const detail::RoiAxis<Real> columns(ctx, box[0], box[2], options.width, width, options);
    const double cost = 2.0 * static_cast<double>(bins) * rows.count() * columns.count();
    ctx.parallel_for(channels, cost, [&](int64_t begin, int64_t end) {
      Real* pooled = y.data() + (region * channels + begin) * bins;
      for (int64_t channel = begin; channel < end; ++channel) {
        const Real* plane = pixels.data() + (image * channels + channel) * area;
        for (int64_t i = 0; i < options.height; ++i) {
          for (int64_t j = 0; j < options.width; ++j) {
            *pooled++ = detail::pool_bin(plane, width, rows.bin(i), columns.bin(j), options.max);
          }
        }
      }
    });
  }
  return convert<T>(ctx, std::move(y));
}

}  // namespace onnxconv
