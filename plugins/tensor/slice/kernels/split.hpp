// Cuts a tensor into N parts along an axis. A part is a view if its elements lie together.
#pragma once

#include <algorithm>
#include <array>

#include "onnxconv/kernels/slice.hpp"

namespace onnxconv {

struct SplitOptions {
  int64_t axis = 0;
};

template <size_t N, class T>
std::array<View<T>, N> split(Context& ctx, View<T> input, const std::array<int64_t, N>& sizes,
                             SplitOptions options = {}) {
  const int64_t length = input.dim(options.axis);
  std::array<View<T>, N> parts;
  int64_t start = 0;
  for (size_t i = 0; i < N; ++i) {
    const int64_t rest = length - start;
    if (sizes[i] < 0 || sizes[i] > rest || (i + 1 == N && sizes[i] != rest)) {
      fail("cannot split ", length, " entries: part ", static_cast<int64_t>(i), " has ", sizes[i],
           " where ", rest, " remain");
    }
    parts[i] = slice(ctx, input, Cut{options.axis, start, start + sizes[i]});
    start += sizes[i];
  }
  return parts;
}

/// The same with sizes that were computed.
template <size_t N, class T, class Size>
std::array<View<T>, N> split(Context& ctx, View<T> input, View<Size> sizes,
                             SplitOptions options = {}) {
  constexpr auto count = static_cast<int64_t>(N);
  if (sizes.size() != count) fail("a split in ", count, " has ", sizes.size(), " sizes");
  std::array<int64_t, N> list{};
  std::transform(sizes.begin(), sizes.end(), list.begin(),
                 [](Compute<Size> size) { return static_cast<int64_t>(size); });
  return split<N>(ctx, input, list, options);
}

/// Equal parts, of which the last may be smaller.
template <size_t N, class T>
std::array<View<T>, N> split_evenly(Context& ctx, View<T> input, SplitOptions options = {}) {
  constexpr auto count = static_cast<int64_t>(N);
  std::array<int64_t, N> sizes{};
  sizes.fill(ceil_div(input.dim(options.axis), count));
  sizes.back() = input.dim(options.axis) - sizes.front() * (count - 1);
  return split<N>(ctx, input, sizes, options);
}

}  // namespace onnxconv
