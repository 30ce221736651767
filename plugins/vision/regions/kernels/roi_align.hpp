// Pools regions of images into bins, from samples between the pixels.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxconv/kernels/transpose.hpp"
#include "onnxconv/runtime/sweep.hpp"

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

// `read(pixel)` gives one channel of a pixel, or a vector of them.
template <class Real, class Read, class Samples>
auto pool_bin(const Read& read, int64_t width, Samples rows, Samples columns, bool max) {
  using Value = decltype(read(0));
  if (rows.empty() || columns.empty()) return Value(Real{0});
  const auto larger = [](Value a, Value b) { return simd::select(a < b, b, a); };
  Value pooled = max ? -std::numeric_limits<Real>::infinity() : 0;
  for (const auto& row : rows) {
    const int64_t above = row.low * width;
    const int64_t below = row.high * width;
    for (const auto& column : columns) {
      const Value a = row.low_weight * column.low_weight * read(above + column.low);
      const Value b = row.low_weight * column.high_weight * read(above + column.high);
      const Value c = row.high_weight * column.low_weight * read(below + column.low);
      const Value d = row.high_weight * column.high_weight * read(below + column.high);
      pooled = max ? larger(larger(larger(larger(pooled, a), b), c), d) : pooled + (a + b + c + d);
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
  const View<Real> corners = convert<Real>(ctx, regions);
  const int64_t channels = x.dim(1);
  const int64_t width = x.dim(3);
  const int64_t area = x.dim(2) * width;
  const Shape shape{images.size(), channels, options.height, options.width};
  Tensor<Real> y = ctx.allocate<Real>(shape);
  const int64_t bins = options.height * options.width;
  // Many channels go side by side in vectors, if there are enough bins to repay a transposition.
  const bool by_pixels = simd::width<Real> > 1 && channels >= 8 && 16 * y.size() >= x.size();
  View<Real> pixels = convert<Real>(ctx, x);
  if (by_pixels) pixels = transpose(ctx, pixels, {0, 2, 3, 1});
  for (int64_t region = 0; region < images.size(); ++region) {
    const int64_t image = images[region];
    if (image < 0 || image >= x.dim(0)) fail("batch index ", image, " is not in ", x.shape());
    const Real* box = corners.data() + 4 * region;
    const detail::RoiAxis<Real> rows(ctx, box[1], box[3], options.height, x.dim(2), options);
    const detail::RoiAxis<Real> columns(ctx, box[0], box[2], options.width, width, options);
    const Real* const from = pixels.data() + image * channels * area;
    Real* const to = y.data() + region * channels * bins;
    const auto pool = [&](int64_t i, int64_t j, const auto& read) {
      return detail::pool_bin<Real>(read, width, rows.bin(i), columns.bin(j), options.max);
    };
    const auto pool_row = [&](int64_t i) {
      for (int64_t j = 0; by_pixels && j < options.width; ++j) {
        simd::sweep<Real>(0, channels, [&](auto at) {
          const auto read = [&](int64_t pixel) { return at.load(from + pixel * channels); };
          at.store(to + (i * options.width + j) * channels, pool(i, j, read));
        });
      }
      for (int64_t k = 0; !by_pixels && k < channels; ++k) {
        const auto read = [plane = from + k * area](int64_t pixel) { return plane[pixel]; };
        for (int64_t j = 0; j < options.width; ++j) {
          to[k * bins + i * options.width + j] = pool(i, j, read);
        }
      }
    };
    const double cost =
        0.5 * static_cast<double>(channels * options.width) * rows.count() * columns.count();
    ctx.parallel_for(options.height, cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        pool_row(i);
      }
    });
  }
  if (!by_pixels) return convert<T>(ctx, std::move(y));
  const View<Real> by_bins = y.reshaped({images.size(), bins, channels});
  return convert<T>(ctx, transpose(ctx, by_bins, {0, 2, 1}).reshaped(shape));
}

}  // namespace onnxconv
