// What the channels-last convolutions share: their options, and the geometry of one or two axes.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/conv_axis.hpp"
#include "onnxconv/kernels/epilogue.hpp"

namespace onnxconv {

/// A layer that computes activation(clamp(convolution + bias + residual)).
struct ConvLayerOptions {
  /// The number of output channels. Zero means all the packed ones.
  int64_t outputs = 0;
  /// How many of the model's groups each packed group holds, with zeros off the diagonal.
  int64_t joined = 1;
  Shape strides = {};
  /// The starts of all spatial axes, then their ends.
  Ints pads = {};
  ConvPadding padding = ConvPadding::given;
  Shape dilations = {};
  /// Whether the result must be a plain sum of products, in which zeros and integers stay exact.
  bool exact = false;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

/// A convolution of [batch, height, width, channels], or of [batch, width, channels] as one row.
struct ConvImage {
  ConvImage(const float* x, const Shape& input, const Shape& kernel, int64_t outputs,
            const ConvLayerOptions& options)
      : x(x), outputs(outputs), result(input) {
    const int axes = kernel.size();
    if (axes < 1 || axes > 2 || input.size() != axes + 2) {
      fail("cannot convolve ", input, " with a kernel of ", kernel);
    }
    batch = result[0];
    inputs = result.back();
    if (axes == 2) height = conv_axis(options, 0, axes, result[1], kernel[0]);
    width = conv_axis(options, axes - 1, axes, result[axes], kernel.back());
    result[1] = height.output;
    result[axes] = width.output;
    result.back() = outputs;
  }

  /// The first input channel of a pixel.
  const float* pixel(int64_t image, int64_t row, int64_t column) const {
    return x + ((image * height.input + row) * width.input + column) * inputs;
  }
  /// Where a pixel starts in the result.
  int64_t result_offset(int64_t image, int64_t row, int64_t column) const {
    return ((image * height.output + row) * width.output + column) * outputs;
  }
  int64_t result_pixels() const { return batch * height.output * width.output; }

  const float* x;
  int64_t batch = 0;
  int64_t inputs = 0;
  int64_t outputs;
  ConvAxis height;
  ConvAxis width;
  Shape result;
};

}  // namespace onnxconv
