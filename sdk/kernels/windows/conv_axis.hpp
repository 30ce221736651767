// Where a convolution's window falls along one spatial axis.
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
};

/// Reads the strides, dilations and padding of spatial axis `axis`, out of `axes`, from `options`.
template <class Options>
ConvAxis conv_axis(const Options& options, int axis, int axes, int64_t input, int64_t kernel) {
  ConvAxis result{.input = input,
                  .kernel = kernel,
                  .stride = options.strides.get(axis, 1),
                  .dilation = options.dilations.get(axis, 1),
                  .before = options.pads.get(axis, 0)};
  const int64_t after = options.pads.get(axis + axes, 0);
  if (kernel < 1 || result.stride < 1 || result.dilation < 1 || result.before < 0 || after < 0) {
    fail("a convolution needs a positive kernel, stride and dilation, and no negative pads");
  }
  if (options.padding == ConvPadding::given) {
    const int64_t padded = result.before + input + after;
    if (padded < result.span()) {
      fail("a convolution's window of ", result.span(), " exceeds its padded input of ", padded);
    }
    result.output = (padded - result.span()) / result.stride + 1;
  } else {
    result.output = ceil_div(input, result.stride);
    const int64_t total = max_dim(result.covered() - input, 0);
    result.before = options.padding == ConvPadding::same_upper ? total / 2 : total - total / 2;
  }
  return result;
}

}  // namespace onnxconv
