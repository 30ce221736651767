// A convolution in which each tap of each window is moved by an offset of its own.
#pragma once

#include <cmath>
#include <type_traits>

#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/sample_taps.hpp"
#include "onnxconv/kernels/sliding_windows.hpp"

namespace onnxconv {

struct DeformConvOptions {
  Ints strides = {};
  Ints dilations = {};
  Ints pads = {};
  static constexpr ConvPadding padding = ConvPadding::given;
  int64_t groups = 1;
  int64_t offset_groups = 1;
};

namespace detail {

template <class Real>
sampling::AxisTaps<Real> linear_taps(Real position, int64_t size) {
  position = sampling::bounded(position);
  const Real base = std::floor(position);
  sampling::AxisTaps<Real> axis;
  axis.add(static_cast<int64_t>(base), 1 - (position - base), size);
  axis.add(static_cast<int64_t>(base) + 1, position - base, size);
  return axis;
}

// What lies under each moved tap, as [N, C, taps, patches].
template <class Real>
Tensor<Real> deformed_patches(Context& ctx, const View<Real>& x, const View<Real>& offsets,
                              const View<Real>& mask, const SlidingWindows& windows, int64_t taps,
                              int64_t offset_groups) {
  const int axes = windows.rank;
  const int64_t patches = windows.grid().product();
  Tensor<Real> columns = ctx.allocate<Real>({x.dim(0), x.dim(1), taps, patches});
  const sampling::Extent extent{.channels = x.dim(1) / offset_groups,
                                .pixels = x.shape().product(2),
                                .samples = taps * patches,
                                .most_taps = int64_t{1} << axes};
  for (int64_t group = 0; group < x.dim(0) * offset_groups; ++group) {
    const auto find_taps = [&](int64_t sample, sampling::Tap<Real>* found) -> int64_t {
      const int64_t tap = sample / patches;
      const int64_t patch = sample % patches;
      const Shape source = windows.source(patch, tap);
      const Real* moves = offsets.data() + (group * taps + tap) * axes * patches + patch;
      const Real weight = mask.present() ? mask[group * extent.samples + sample] : 1;
      const auto position = [&](int axis) {
        return static_cast<Real>(source[axis]) + moves[axis * patches];
      };
      if (axes == 2 && sampling::inner_linear_taps(position(0), position(1), windows.axes[0].input,
                                                   windows.axes[1].input, weight, found)) {
        return 4;
      }
      found[0] = {0, weight};
      int64_t count = 1;
      for (int axis = 0; axis < axes; ++axis) {
        const int64_t size = windows.axes[axis].input;
        count = sampling::extend(found, count, linear_taps(position(axis), size), size);
      }
      return count;
    };
    const int64_t channel = group * extent.channels;
    sampling::resample<Real>(ctx, x.data() + channel * extent.pixels,
                             columns.data() + channel * extent.samples, extent, find_taps);
  }
  return columns;
}

}  // namespace detail

/// The bias and the mask may be left out.
template <class T>
View<T> deform_conv(Context& ctx, View<T> x, View<T> w, View<T> offsets,
                    std::type_identity_t<View<T>> bias, std::type_identity_t<View<T>> mask,
                    const DeformConvOptions& options = {}) {
  using Real = Compute<T>;
  const SlidingWindows windows = conv_windows(x.shape(), w.shape(), options);
  if (options.offset_groups < 1 || x.dim(1) % options.offset_groups != 0) {
    fail("DeformConv cannot split ", x.shape(), " into ", options.offset_groups, " offset groups");
  }
  const auto maps = [&](int64_t count) { return windows.grid({x.dim(0), count}); };
  const auto check = [](const char* name, const View<T>& given, const Shape& expected) {
    if (!given.present() || given.shape() == expected) return;
    fail("DeformConv needs ", name, " of ", expected, ", not ", given.shape());
  };
  const int64_t filters = w.dim(0);
  const int64_t taps = w.shape().product(2);
  check("offsets", offsets, maps(options.offset_groups * taps * windows.rank));
  check("a mask", mask, maps(options.offset_groups * taps));
  check("a bias", bias, {filters});

  const Tensor<Real> columns =
      detail::deformed_patches(ctx, convert<Real>(ctx, x), convert<Real>(ctx, offsets),
                               convert<Real>(ctx, mask), windows, taps, options.offset_groups);
  const int64_t depth = w.shape().product(1);
  const int64_t patches = windows.grid().product();
  const Tensor<Real> y =
      matmul(ctx, convert<Real>(ctx, w).reshaped({options.groups, filters / options.groups, depth}),
             columns.reshaped({x.dim(0), options.groups, depth, patches}));
  for (int64_t map = 0; bias.present() && map < x.dim(0) * filters; ++map) {
    const Real shift = bias[map % filters];
    for (int64_t i = map * patches; i < (map + 1) * patches; ++i) {
      y[i] += shift;
    }
  }
  return convert<T>(ctx, y.reshaped(maps(filters)));
}

}  // namespace onnxconv
