// Softmax, its logarithm and Hardmax, along any axis.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_cast.hpp"
#include "onnxconv/kernels/vulkan_teams.hpp"

namespace onnxconv::vulkan {

struct SoftmaxOptions {
  int64_t axis = -1;
  /// Whether the axes after `axis` count as part of it, as they do before opset 13.
  bool flatten = false;
};

namespace sharing {

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_softmax.comp.inc"
});

enum Kind : uint8_t { soft, logarithmic, hard };

inline Tensor<float> share_out(Context& ctx, const View<float>& input,
                               const SoftmaxOptions& options, Kind kind) {
  const Shape& shape = input.shape();
  const int first = normalize_axis(options.axis, shape.size());
  const int last = options.flatten ? shape.size() : first + 1;
  Tensor<float> result = ctx.allocate<float>(shape);
  if (result.size() == 0) return result;
  const Teams teams = Teams::of(
      ctx.limits(), {shape.product(0, first), shape.product(first, last), shape.product(last)});
  ctx.dispatch({.shader = shader,
                .constants = {kind},
                .groups = teams.groups(),
                .workgroup = teams.workgroup.value,
                .writes = {result},
                .reads = {input}},
               teams);
  return result;
}

}  // namespace sharing

// onnxconv-names: softmax() -> shares
/// exp(x) / sum(exp(x)) along an axis. Elements that are all -infinity give NaN.
inline Tensor<float> softmax(Context& ctx, View<float> input, const SoftmaxOptions& options = {}) {
  return sharing::share_out(ctx, input, options, sharing::soft);
}

/// The logarithm of softmax.
inline Tensor<float> log_softmax(Context& ctx, View<float> input,
                                 const SoftmaxOptions& options = {}) {
  return sharing::share_out(ctx, input, options, sharing::logarithmic);
}

/// 1 for the first of the largest elements, and 0 for the others. A NaN counts as the largest.
inline Tensor<float> hardmax(Context& ctx, View<float> input, const SoftmaxOptions& options = {}) {
  return sharing::share_out(ctx, input, options, sharing::hard);
}

}  // namespace onnxconv::vulkan
