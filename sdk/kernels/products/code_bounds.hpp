// The least and the largest code of each channel, which bound the sums that it enters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Pixels with the channels last, seen as lines of several pixels that are long enough for vectors.
struct CodeLines {
  const uint8_t* codes;
  int64_t pixels;
  int64_t channels;

  int64_t size() const { return pixels * channels; }
  int64_t line() const { return std::min(ceil_div(8, channels / 64 + 1) * 8, pixels) * channels; }

  /// Calls `body(start, count, thread)` for each line.
  template <class Body>
  void for_each(Context& ctx, const Body& body) const {
    const int64_t length = line();
    const auto some = [&](int64_t begin, int64_t end, int thread) {
      for (int64_t start = begin * length; start < end * length; start += length) {
        body(start, std::min(length, size() - start), thread);
      }
    };
    ctx.parallel_for(ceil_div(size(), length), 0.02 * static_cast<double>(length), some);
  }

  /// The largest code of each channel, or with std::greater the least.
  template <class Order = std::less<>>
  Tensor<uint8_t> extremes(Context& ctx) const {
    const auto include = [](uint8_t* __restrict bounds, const uint8_t* __restrict from,
                            int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        bounds[i] = std::max(bounds[i], from[i], Order());
      }
    };
    const auto start = std::min<uint8_t>(0, UINT8_MAX, Order());
    const Tensor<uint8_t> lines = ctx.filled({ctx.threads(), line()}, start);
    for_each(ctx, [&](int64_t first, int64_t count, int thread) {
      include(&lines[thread * lines.dim(1)], codes + first, count);
    });
    Tensor<uint8_t> bounds = ctx.filled({channels}, start);
    for (int64_t first = 0; first < lines.size(); first += channels) {
      include(bounds.data(), &lines[first], channels);
    }
    return bounds;
  }

  /// Writes the codes less a number for each channel.
  void subtract(Context& ctx, const View<uint8_t>& least, uint8_t* to) const {
    const Tensor<uint8_t> repeated = ctx.allocate<uint8_t>({line()});
    for (int64_t first = 0; first < repeated.size(); first += channels) {
      std::copy(least.begin(), least.end(), &repeated[first]);
    }
    for_each(ctx, [&](int64_t first, int64_t count, int) {
      std::transform(codes + first, codes + first + count, repeated.begin(), to + first,
                     std::minus());
    });
  }
};

}  // namespace onnxconv
