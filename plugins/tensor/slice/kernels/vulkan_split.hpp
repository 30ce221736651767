// Cuts a tensor into N parts along an axis.
#pragma once

#include <array>

#include "onnxconv/kernels/split.hpp"
#include "onnxconv/kernels/vulkan_slice.hpp"

namespace onnxconv::vulkan {
namespace moves {

// An empty tensor of the host, which splits as x does along the axis and checks the sizes.
inline onnxconv::View<std::byte> empty_line(const AnyView& x, SplitOptions options) {
  return {static_cast<const std::byte*>(nullptr), {x.dim(options.axis), 0}};
}

template <size_t N, class T>
std::array<View<T>, N> split_like(Context& ctx, const View<T>& input,
                                  const std::array<onnxconv::View<std::byte>, N>& lines,
                                  SplitOptions options) {
  std::array<View<T>, N> parts;
  int64_t start = 0;
  for (size_t i = 0; i < N; start += lines[i++].dim(0)) {
    parts[i] = slice(ctx, input, Cut{options.axis, start, start + lines[i].dim(0)});
  }
  return parts;
}

}  // namespace moves

template <size_t N, class T>
std::array<View<T>, N> split(Context& ctx, View<T> input, const std::array<int64_t, N>& sizes,
                             SplitOptions options = {}) {
  const auto lines = onnxconv::split<N>(ctx.host(), moves::empty_line(input, options), sizes);
  return moves::split_like(ctx, input, lines, options);
}

template <size_t N, class T, class Size>
std::array<View<T>, N> split(Context& ctx, View<T> input, onnxconv::View<Size> sizes,
                             SplitOptions options = {}) {
  const auto lines = onnxconv::split<N>(ctx.host(), moves::empty_line(input, options), sizes);
  return moves::split_like(ctx, input, lines, options);
}

template <size_t N, class T>
std::array<View<T>, N> split_evenly(Context& ctx, View<T> input, SplitOptions options = {}) {
  const auto lines = onnxconv::split_evenly<N>(ctx.host(), moves::empty_line(input, options));
  return moves::split_like(ctx, input, lines, options);
}

}  // namespace onnxconv::vulkan
