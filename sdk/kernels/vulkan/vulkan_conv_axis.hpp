// One axis of a convolution, as vulkan_conv_axis.glsl reads it.
#pragma once

#include "onnxconv/kernels/conv_axis.hpp"
#include "onnxconv/runtime/vulkan_dispatch.hpp"

namespace onnxconv::vulkan {

struct ShaderAxis {
  ShaderAxis(const ConvAxis& axis = {})
      : input(axis.input),
        output(axis.output),
        kernel(axis.kernel),
        stride(axis.stride),
        dilation(axis.dilation),
        before(axis.before) {}

  Int input;
  Int output;
  Int kernel;
  Int stride;
  Int dilation;
  Int before;
};

}  // namespace onnxconv::vulkan
