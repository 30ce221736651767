// Where the patches of a sliding window lie in an image of any rank.
#pragma once

#include <array>

#include "onnxconv/kernels/conv_axis.hpp"

namespace onnxconv {

struct PatchLayout {
  /// `options` has the strides, dilations and pads.
  template <class Options>
  PatchLayout(const Shape& image, const Shape& window, const Options& options) {
    if (image.empty() || window.size() != image.size()) {
      fail("a window of ", window, " cannot slide over an image of ", image);
    }
    const struct {
      const Ints& strides;
      const Ints& dilations;
      const Ints& pads;
      ConvPadding padding;
    } sliding{options.strides, options.dilations, options.pads, ConvPadding::given};
    for (int axis = 0; axis < image.size(); ++axis) {
      axes[axis] = conv_axis(sliding, axis, image.size(), image[axis], window[axis]);
      patches.push_back(axes[axis].output);
    }
  }

  /// The image position, perhaps in the padding, under one tap of one patch.
  Shape source(int64_t patch, int64_t tap) const {
    Shape position = patches;
    for (int i = patches.size() - 1; i >= 0; --i) {
      position[i] = axes[i].source(patch % axes[i].output, tap % axes[i].kernel);
      patch /= axes[i].output;
      tap /= axes[i].kernel;
    }
    return position;
  }

  std::array<ConvAxis, max_rank> axes{};
  /// The number of patches along each axis.
  Shape patches;
};

}  // namespace onnxconv
