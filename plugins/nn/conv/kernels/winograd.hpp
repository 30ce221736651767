// Winograd's F(4x4, 3x3): a 3x3 convolution with a quarter of the multiplications.
#pragma once

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

/// Whether the method applies to an ungrouped convolution, and saves more than it costs.
bool winograd_is_faster(const ConvImage& image);

/// Convolves with weights that have a depth of [3][3][inputs]. A patch that holds a
/// NaN, an infinity or a huge number is done by plain sums.
void convolve_by_winograd(Context& ctx, const ConvImage& image, const Panels& weights,
                          const Epilogue& epilogue);

}  // namespace onnxconv
