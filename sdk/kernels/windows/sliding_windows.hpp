// Windows that slide over images of any rank, and the walk over those of their taps that do not lie
// in the padding. Pixels, windows and the taps of a window are each numbered row by row. The
// numbers of pixels and windows go on from one image to the next.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "onnxconv/kernels/conv_axis.hpp"

namespace onnxconv {

/// Of some evenly spaced positions, the `count` that lie within bounds, after `skipped` before
/// them.
struct Clipped {
  int64_t skipped;
  int64_t count;
};

/// Clips `count` positions, `step` apart from `start` on, to those in [0, size).
inline Clipped clip_positions(int64_t start, int64_t step, int64_t count, int64_t size) {
  const bool overhangs = start + (count - 1) * step >= size;
  if (start >= 0 && !overhangs) return {0, count};
  const int64_t skipped = start < 0 ? ceil_div(-start, step) : 0;
  const int64_t reached = overhangs ? ceil_div(max_dim(size - start, 0), step) : count;
  return {skipped, max_dim(reached - skipped, 0)};
}

struct SlidingWindows {
  SlidingWindows(std::initializer_list<ConvAxis> given = {}) {
    for (const ConvAxis& axis : given) {
      add(axis);
    }
  }

  /// `options` has the strides, dilations and padding.
  template <class Options>
  SlidingWindows(const Shape& image, const Shape& kernel, const Options& options) {
    if (image.empty() || kernel.size() != image.size()) {
      fail("a window of ", kernel, " cannot slide over an image of ", image);
    }
    for (int i = 0; i < image.size(); ++i) {
      add(conv_axis(options, i, image.size(), image[i], kernel[i]));
    }
  }

  void add(const ConvAxis& axis) { axes[rank++] = axis; }
  const ConvAxis& last() const { return axes[rank - 1]; }

  /// `leading`, and then the number of pixels, of windows or of taps along each axis.
  Shape image(const Shape& leading = {}) const { return dims(leading, &ConvAxis::input); }
  Shape grid(const Shape& leading = {}) const { return dims(leading, &ConvAxis::output); }
  Shape kernel(const Shape& leading = {}) const { return dims(leading, &ConvAxis::kernel); }

  /// The coordinates, perhaps in the padding, of one tap of one window.
  Shape source(int64_t window, int64_t tap) const {
    Shape position = Shape::filled(rank, 0);
    for (int i = rank - 1; i >= 0; --i) {
      position[i] = axes[i].source(window % axes[i].output, tap % axes[i].kernel);
      window /= axes[i].output;
      tap /= axes[i].kernel;
    }
    return position;
  }

  /// Calls `visit(tap, pixel)` for each tap of one window that lies on the image, in order. Only
  /// the first `count` axes take part: with all but the last, the numbers are those of rows.
  template <class Visit>
  void visit_taps(int64_t window, int count, const Visit& visit) const {
    if (count == 0) return visit(0, window);
    std::array<int64_t, max_rank> starts;
    for (int i = count - 1; i >= 0; --i) {
      starts[i] = axes[i].source(window % axes[i].output, 0);
      window /= axes[i].output;
    }
    descend(starts.data(), 0, count, 0, window, visit);
  }

  /// Covers the taps on the image of the windows in [begin, end) by calls of `visit(tap, window,
  /// pixel, count)`: `count` windows from `window` on have that tap on pixels `last().stride`
  /// apart. The last row of windows comes first, so that each pixel meets its taps in order.
  template <class Visit>
  void visit_runs(int64_t begin, int64_t end, const Visit& visit) const {
    if (begin >= end) return;
    const ConvAxis axis = last();
    for (int64_t row = (end - 1) / axis.output; begin < end; end = row-- * axis.output) {
      const int64_t first = max_dim(begin, row * axis.output);
      visit_taps(row, rank - 1, [&](int64_t kernel_row, int64_t image_row) {
        for (int64_t k = 0; k < axis.kernel; ++k) {
          const int64_t start = axis.source(first - row * axis.output, k);
          const Clipped run = clip_positions(start, axis.stride, end - first, axis.input);
          if (run.count == 0) continue;
          visit(kernel_row * axis.kernel + k, first + run.skipped,
                image_row * axis.input + start + run.skipped * axis.stride, run.count);
        }
      });
    }
  }

  int rank = 0;
  std::array<ConvAxis, max_rank> axes;

 private:
  Shape dims(Shape shape, int64_t ConvAxis::* size) const {
    for (int i = 0; i < rank; ++i) {
      shape.push_back(axes[i].*size);
    }
    return shape;
  }

  template <class Visit>
  void descend(const int64_t* starts, int i, int count, int64_t tap, int64_t pixel,
               const Visit& visit) const {
    const ConvAxis axis = axes[i];
    const Clipped taps = clip_positions(starts[i], axis.dilation, axis.kernel, axis.input);
    tap *= axis.kernel;
    pixel = pixel * axis.input + starts[i];
    for (int64_t k = taps.skipped; k < taps.skipped + taps.count; ++k) {
      if (i + 1 == count) {
        visit(tap + k, pixel + k * axis.dilation);
      } else {
        descend(starts, i + 1, count, tap + k, pixel + k * axis.dilation, visit);
      }
    }
  }
};

/// The windows of weights [outputs, inputs / groups, kernel...] on x [batch, inputs, spatial...].
template <class Options>
SlidingWindows conv_windows(const Shape& x, const Shape& weights, const Options& options) {
  const int64_t groups = options.groups;
  if (x.size() < 3 || weights.size() != x.size() || groups < 1 || x[1] % groups != 0 ||
      x[1] / groups != weights[1] || weights[0] % groups != 0) {
    fail("cannot convolve ", x, " with weights ", weights, " in ", groups, " groups");
  }
  return {x.slice(2, x.size()), weights.slice(2, x.size()), options};
}

}  // namespace onnxconv
