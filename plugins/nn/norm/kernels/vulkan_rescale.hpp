// The last pass of a normalization by channel.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_cast.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv::vulkan::channel_norm {

inline constexpr auto rescale_shader = spirv({
#include "onnxconv/kernels/vulkan_rescale.comp.inc"
});

/// Fails unless a parameter has `count` elements.
inline void check_size(const char* name, const AnyView& parameter, int64_t count) {
  if (parameter.size() != count) {
    fail("the ", name, " has the shape ", parameter.shape(), ", but needs ", count, " elements");
  }
}

/// (x - mean) / sqrt(variance + epsilon) * scale + bias. Each of the four has an entry for so many
/// adjacent lines, and starts again at its end.
struct Rescaling {
  View<float> mean;
  View<float> variance;
  int64_t lines_of_mean;
  View<float> scale;
  View<float> bias;
  int64_t lines_of_scale;
  float epsilon;
};

inline Tensor<float> rescale(Context& ctx, const View<float>& x, const Lines& lines,
                             const Rescaling& by) {
  struct Parameters {
    Int count, length, inner, means, lines_of_mean, scales, lines_of_scale;
    float epsilon;
  };
  Tensor<float> result = ctx.allocate<float>(x.shape());
  ctx.dispatch({.shader = rescale_shader,
                .groups = ctx.groups_for(x.size()),
                .writes = {result},
                .reads = {x, by.mean, by.variance, by.scale, by.bias}},
               Parameters{x.size(), lines.length, lines.inner, by.mean.size(), by.lines_of_mean,
                          by.scale.size(), by.lines_of_scale, by.epsilon});
  return result;
}

}  // namespace onnxconv::vulkan::channel_norm
