// Where the window of a convolution or a pool falls along one spatial axis.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/shape.hpp"

namespace onnxconv {

/// Padding as `pads` gives it, or enough for ceil(size / stride) results. An odd amount puts the
/// extra element at the end (upper) or at the start (lower).
enum class ConvPadding : uint8_t { given, same_upper, same_lower };

struct ConvOptions {
  Shape strides = {};
  /// The starts of all spatial axes, then their ends.
  Ints pads = {};
  ConvPadding padding = ConvPadding::given;
  Shape dilations = {};
  int64_t groups = 1;
};

struct ConvAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;

  /// The distance that the window covers.
  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// The input position under one tap of one result's window. It may lie in the padding.
  int64_t source(int64_t result, int64_t tap) const {
    return result * stride + tap * dilation - before;
  }
  bool contains(int64_t position) const {
    return static_cast<uint64_t>(position) < static_cast<uint64_t>(input);
  }
  /// The length of padded input that all the windows cover together.
  int64_t covered() const { return (output - 1) * stride + span(); }
  bool padded() const { return before > 0 || covered() > input; }
  bool is_pointwise() const { return kernel == 1 && stride == 1 && !padded(); }

  /// Shares out the padding that gives `length` elements in all.
  void pad_to(int64_t length, ConvPadding padding) {
    const int64_t total = max_dim(length - input, 0);
    before = padding == ConvPadding::same_upper ? total / 2 : total - total / 2;
    after = total - before;
  }

  /// Reads the stride, dilation and pads of spatial axis `axis`, out of `axes`, from `options`.
  template <class Options>
  static ConvAxis of(const Options& options, int axis, int axes, int64_t kernel) {
    const ConvAxis read{.kernel = kernel,
                        .stride = options.strides.get(axis, 1),
                        .dilation = options.dilations.get(axis, 1),
                        .before = options.pads.get(axis, 0),
                        .after = options.pads.get(axis + axes, 0)};
    if (kernel < 1 || read.stride < 1 || read.dilation < 1 || read.before < 0 || read.after < 0) {
      fail("a window needs a positive kernel, stride and dilation, and no negative pads");
    }
    return read;
  }
};

/// The windows on `input` elements.
template <class Options>
ConvAxis conv_axis(const Options& options, int axis, int axes, int64_t input, int64_t kernel) {
  ConvAxis result = ConvAxis::of(options, axis, axes, kernel);
  const int64_t span = result.span();
  result.input = input;
  if (options.padding == ConvPadding::given) {
    const int64_t padded = result.before + input + result.after;
    if (padded < span) fail("a window of ", span, " exceeds its padded input of ", padded);
    result.output = (padded - span) / result.stride + 1;
  } else {
    result.output = ceil_div(input, result.stride);
    result.pad_to(result.covered(), options.padding);
  }
  return result;
}

}  // namespace onnxconv
