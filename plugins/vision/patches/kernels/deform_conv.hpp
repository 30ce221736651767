// A convolution in which each tap of each window is moved by an offset of its own.
#pragma once

#include <cmath>
#include <type_traits>

#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/patch_layout.hpp"
#include "onnxconv/kernels/sample_taps.hpp"

namespace onnxconv {

struct DeformConvOptions {
  Ints strides = {};
  Ints dilations = {};
  Ints pads = {};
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
                              const View<Real>& mask, const PatchLayout& layout, int64_t taps,
                              int64_t offset_groups) {
  const int axes = layout.patches.size();
  const int64_t patches = layout.patches.product();
  Tensor<Real> columns = ctx.allocate<Real>({x.dim(0), x.dim(1), taps, patches});
  const sampling::Extent extent{.channels = x.dim(1) / offset_groups,
                                .pixels = x.shape().product(2),
                                .samples = taps * patches,
                                .most_taps = int64_t{1} << axes};
  for (int64_t group = 0; group < x.dim(0) * offset_groups; ++group) {
    const auto find_taps = [&](int64_t sample, sampling::Tap<Real>* found) {
      const int64_t tap = sample / patches;
      const int64_t patch = sample % patches;
      const Shape source = layout.source(patch, tap);
      const Real* moves = offsets.data() + (group * taps + tap) * axes * patches + patch;
      found[0] = {0, mask.present() ? mask[group * extent.samples + sample] : 1};
      int64_t count = 1;
      for (int axis = 0; axis < axes; ++axis) {
        const int64_t size = layout.axes[axis].input;
        const Real position = static_cast<Real>(source[axis]) + moves[axis * patches];
        count = sampling::extend(found, count, linear_taps(position, size), size);
      }
      return count;
    };
    const int64_t channel = group * extent.channels;
    sampling::resample<Real>(ctx, x.data() + channel * extent.pixels,
                             columns.data() + channel * extent.samples, extent, find_taps);
  }
  return columns;
}

inline void check_deform_groups(const Shape& x, const Shape& w, const DeformConvOptions& options) {
  if (x.size() < 3 || w.size() != x.size() || options.groups < 1 || options.offset_groups < 1 ||
      x[1] % options.groups != 0 || x[1] / options.groups != w[1] || w[0] % options.groups != 0 ||
      x[1] % options.offset_groups != 0) {
    fail("DeformConv cannot apply filters of ", w, " to ", x, " in ", options.groups,
         " groups and ", options.offset_groups, " offset groups");
  }
}

}  // namespace detail

/// The bias and the mask may be left out.
template <class T>
View<T> deform_conv(Context& ctx, View<T> x, View<T> w, View<T> offsets,
                    std::type_identity_t<View<T>> bias, std::type_identity_t<View<T>> mask,
                    const DeformConvOptions& options = {}) {
  using Real = Compute<T>;
  detail::check_deform_groups(x.shape(), w.shape(), options);
  const PatchLayout layout(x.shape().slice(2, x.rank()), w.shape().slice(2, w.rank()), options);
  const auto maps = [&](int64_t count) {
    Shape shape{x.dim(0), count};
    shape.append(layout.patches.begin(), layout.patches.end());
    return shape;
  };
  const auto check = [](const char* name, const View<T>& given, const Shape& expected) {
    if (!given.present() || given.shape() == expected) return;
    fail("DeformConv needs ", name, " of ", expected, ", not ", given.shape());
  };
  const int64_t filters = w.dim(0);
  const int64_t taps = w.shape().product(2);
  check("offsets", offsets, maps(options.offset_groups * taps * layout.patches.size()));
  check("a mask", mask, maps(options.offset_groups * taps));
  check("a bias", bias, {filters});

  const Tensor<Real> columns =
      detail::deformed_patches(ctx, convert<Real>(ctx, x), convert<Real>(ctx, offsets),
                               convert<Real>(ctx, mask), layout, taps, options.offset_groups);
  const int64_t depth = w.shape().product(1);
  const int64_t patches = layout.patches.product();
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
