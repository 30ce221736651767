// A formula over slices of one tensor's last axis, which it reads where they lie.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/vulkan_elementwise.hpp"

namespace onnxconv::vulkan {

struct SlicesOptions {
  int64_t width = 0;
};

template <size_t N>
Tensor<float> elementwise_of_slices(Context& ctx, Shader shader, View<float> x,
                                    const std::array<int64_t, N>& starts, SlicesOptions options) {
  std::array<formulas::Operand, N> slices;
  for (size_t k = 0; k < N; ++k) {
    if (starts[k] < 0 || options.width < 1 || starts[k] + options.width > x.dim(-1)) {
      fail("cannot take ", options.width, " entries from ", starts[k], " on out of ", x.shape());
    }
    slices[k].tensor = x;
    slices[k].start = starts[k];
    slices[k].strides = dense_strides(x.shape());
  }
  Shape shape = x.shape();
  shape.back() = options.width;
  Tensor<float> result = ctx.allocate<float>(shape);
  formulas::apply(ctx, shader, slices, result);
  return result;
}

}  // namespace onnxconv::vulkan
