// What the channels-last convolutions share: their options, and the geometry of up to three axes.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/vulkan_conv_axis.hpp"
#include "onnxconv/kernels/vulkan_layer.hpp"

namespace onnxconv::vulkan {

/// A layer that computes activation(clamp(convolution + bias + residual)).
struct ConvLayerOptions {
  /// The number of output channels. Zero means all the packed ones.
  int64_t outputs = 0;
  /// The filters for each channel of a depthwise layer.
  int64_t multiplier = 1;
  Shape strides = {};
  /// The starts of all spatial axes, then their ends.
  Ints pads = {};
  ConvPadding padding = ConvPadding::given;
  Shape dilations = {};
  /// It changes nothing, since a device always sums the plain products.
  bool exact = false;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

/// A convolution of [batch, frames, height, width, channels]. Missing axes have one element.
struct ConvImage {
  ConvImage(const Shape& input, const Shape& kernel, int64_t outputs,
            const ConvLayerOptions& options)
      : result(input) {
    const int count = kernel.size();
    if (count < 1 || count > 3 || input.size() != count + 2) {
      fail("cannot convolve ", input, " with a kernel of ", kernel);
    }
    for (int i = 0; i < count; ++i) {
      const ConvAxis axis = conv_axis(options, i, count, input[i + 1], kernel[i]);
      axes.end()[i - count] = axis;
      result[i + 1] = axis.output;
    }
    result.back() = outputs;
  }

  std::array<ShaderAxis, 3> axes;
  Shape result;
};

}  // namespace onnxconv::vulkan
