// Winograd's F(4, 3) along the last axis alone: for sequences, and for kernels other than 3x3.
#pragma once

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

/// Whether the method applies to an ungrouped convolution, and saves more than it costs.
bool winograd_rows_are_faster(const ConvImage& image);

/// Convolves with weights that have a depth of [kernel...][inputs]. A band of results that meets a
/// NaN, an infinity or a huge number is done by plain sums.
void convolve_by_winograd_rows(Context& ctx, const ConvImage& image, const Panels& weights,
                               const Epilogue& epilogue);

}  // namespace onnxconv
