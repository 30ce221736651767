// What the channels-last convolutions share: their options, and the geometry of up to three axes.
#pragma once

#include <array>
#include <cstdint>

#include "onnxconv/kernels/epilogue.hpp"
#include "onnxconv/kernels/sliding_windows.hpp"

namespace onnxconv {

/// A layer that computes activation(clamp(convolution + bias + residual)).
struct ConvLayerOptions {
  /// The number of output channels. Zero means all the packed ones.
  int64_t outputs = 0;
  /// How many of the model's groups each packed group holds, with zeros off the diagonal.
  int64_t joined = 1;
  /// The filters for each channel of a depthwise layer.
  int64_t multiplier = 1;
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
/// With three axes, the first counts `frames`, and the members that give places know only the other
/// two.
struct ConvImage {
  ConvImage(const float* image, const Shape& input, const Shape& kernel, int64_t filters,
            const ConvLayerOptions& options)
      : x(image), outputs(filters), result(input) {
    const int axes = kernel.size();
    if (axes < 1 || axes > 3 || input.size() != axes + 2) {
      fail("cannot convolve ", input, " with a kernel of ", kernel);
    }
    batch = result[0];
    inputs = result.back();
    const std::array all{&frames, &height, &width};
    for (int i = 0; i < axes; ++i) {
      ConvAxis& axis = *all.end()[i - axes];
      axis = conv_axis(options, i, axes, result[i + 1], kernel[i]);
      result[i + 1] = axis.output;
    }
    result.back() = outputs;
  }

  SlidingWindows windows() const {
    return result.size() == 5 ? SlidingWindows{frames, height, width}
                              : SlidingWindows{height, width};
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
  ConvAxis frames;
  ConvAxis height;
  ConvAxis width;
  Shape result;
};

}  // namespace onnxconv
