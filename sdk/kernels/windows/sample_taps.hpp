// Reading images between their pixels, as weighted sums of pixels.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "onnxconv/kernels/transpose.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::sampling {

/// A pixel, and its share of a sample.
template <class Real>
struct Tap {
  int64_t offset;
  Real weight;
};

/// The taps of a sample along one axis.
template <class Real>
struct AxisTaps {
  std::array<Tap<Real>, 4> taps;
  int count = 0;

  /// Leaves out a pixel that is not in [0, size).
  void add(int64_t index, Real weight, int64_t size) {
    if (index >= 0 && index < size) taps[count++] = {index, weight};
  }
};

/// A position that is safe to convert to an integer. A NaN lies far before the image.
template <class Real>
Real bounded(Real position) {
  constexpr auto far = static_cast<Real>(0x1p50);
  return position > -far ? std::min(position, far) : -far;
}

/// Extends a sample's `count` taps by one more axis, of `size` pixels. Gives their new number.
template <class Real>
int64_t extend(Tap<Real>* taps, int64_t count, const AxisTaps<Real>& axis, int64_t size) {
  for (int64_t i = count - 1; i >= 0; --i) {
    const Tap<Real> outer = taps[i];
    for (int j = 0; j < axis.count; ++j) {
      taps[i * axis.count + j] = {outer.offset * size + axis.taps[j].offset,
                                  outer.weight * axis.taps[j].weight};
    }
  }
  return count * axis.count;
}

/// Writes the four taps of a sample between the pixels of a plane, as two calls of `extend` would.
/// Gives false, and writes nothing, if one of them lies outside.
template <class Real>
bool inner_linear_taps(Real row, Real column, int64_t height, int64_t width, Real weight,
                       Tap<Real>* taps) {
  if (!(row >= 0 && column >= 0 && row < static_cast<Real>(height - 1) &&
        column < static_cast<Real>(width - 1))) {
    return false;
  }
  const Real top = std::floor(row);
  const Real left = std::floor(column);
  const int64_t first = static_cast<int64_t>(top) * width + static_cast<int64_t>(left);
  const Real upper = weight * (1 - (row - top));
  const Real lower = weight * (row - top);
  const Real right = column - left;
  taps[0] = {first, upper * (1 - right)};
  taps[1] = {first + 1, upper * right};
  taps[2] = {first + width, lower * (1 - right)};
  taps[3] = {first + width + 1, lower * right};
  return true;
}

/// The weighted sum of some pixels. Integers saturate, and strings can have one tap at most.
template <class T, class Real>
T blend(const T* plane, const Tap<Real>* taps, int64_t count) {
  if constexpr (is_float<T>) {
    Real sum = 0;
    const auto add = [&](int64_t i) {
      sum += taps[i].weight * static_cast<Real>(plane[taps[i].offset]);
    };
    // Most samples have four taps, which cost less than a loop over them.
    if (count == 4) {
      add(0);
      add(1);
      add(2);
      add(3);
      return static_cast<T>(sum);
    }
    for (int64_t i = 0; i < count; ++i) {
      add(i);
    }
    return static_cast<T>(sum);
  } else if constexpr (std::is_integral_v<T>) {
    if (count == 1 && taps[0].weight == 1) return plane[taps[0].offset];
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) {
      sum += taps[i].weight * static_cast<double>(plane[taps[i].offset]);
    }
    return detail::truncate_within_range<T>(sum);
  } else {
    return count > 0 ? plane[taps[0].offset] : T{};
  }
}

struct Extent {
  int64_t channels;
  /// The pixels in a channel of the input, and the samples in a channel of the output.
  int64_t pixels;
  int64_t samples;
  int64_t most_taps;
};

/// What `resample` does for floats with many channels, which go side by side in vectors.
template <class FindTaps>
void resample_by_pixels(Context& ctx, const float* from, float* to, const Extent& extent,
                        const FindTaps& find_taps) {
  const int64_t channels = extent.channels;
  const View<float> pixels = transpose(ctx, View<float>(from, {channels, extent.pixels}));
  const Tensor<float> samples = ctx.allocate<float>({extent.samples, channels});
  // The gap keeps two threads off one cache line.
  const auto scratch = ctx.allocate<Tap<float>>({ctx.threads(), extent.most_taps + 4});
  const double cost = 0.1 * static_cast<double>(extent.most_taps * (channels + 40));
  ctx.parallel_for(extent.samples, cost, [&](int64_t begin, int64_t end, int thread) {
    Tap<float>* const taps = scratch.data() + thread * scratch.dim(1);
    const float* const x = pixels.data();
    for (int64_t sample = begin; sample < end; ++sample) {
      const int64_t count = find_taps(sample, taps);
      simd::sweep<float>(0, channels, [=, y = &samples[sample * channels]](auto at) {
        simd::Floats sum = 0.0F;
        for (int64_t i = 0; i < count; ++i) {
          sum = sum + taps[i].weight * at.load(x + taps[i].offset * channels);
        }
        at.store(y, sum);
      });
    }
  });
  detail::transpose_bytes(ctx, samples.data(), to, {samples.shape(), {}}, sizeof(float));
}

/// Samples every channel at the same places. `find_taps(sample, taps)` writes the taps of one
/// sample and gives their number.
template <class Real, class T, class FindTaps>
void resample(Context& ctx, const T* from, T* to, const Extent& extent, const FindTaps& find_taps) {
  if constexpr (std::is_same_v<T, float> && std::is_same_v<Real, float>) {
    // A few samples of a large image would not repay its transposition.
    if (extent.channels >= 8 && extent.samples > 0 &&
        extent.samples * extent.most_taps >= extent.pixels / 2) {
      return resample_by_pixels(ctx, from, to, extent, find_taps);
    }
  }
  constexpr int64_t block = 64;
  const int64_t room = extent.most_taps;
  const Tensor<Tap<Real>> scratch = ctx.allocate<Tap<Real>>({ctx.threads(), block, room});
  const auto sample_block = [&](int64_t first, int64_t count, Tap<Real>* taps) {
    std::array<int64_t, block> counts{};
    for (int64_t i = 0; i < count; ++i) {
      counts[i] = find_taps(first + i, taps + i * room);
    }
    for (int64_t channel = 0; channel < extent.channels; ++channel) {
      const T* plane = from + channel * extent.pixels;
      T* samples = to + channel * extent.samples + first;
      for (int64_t i = 0; i < count; ++i) {
        samples[i] = blend(plane, taps + i * room, counts[i]);
      }
    }
  };
  const double cost = 0.5 * static_cast<double>(room * (extent.channels + 8));
  ctx.parallel_for(extent.samples, cost, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t first = begin; first < end; first += block) {
      sample_block(first, std::min(block, end - first), scratch.data() + thread * block * room);
    }
  });
}

}  // namespace onnxconv::sampling
