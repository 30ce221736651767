// Convolution of each channel of bytes with a filter of its own.
#pragma once

#include "onnxconv/kernels/conv_axis.hpp"
#include "onnxconv/kernels/product_driver.hpp"
#include "onnxconv/kernels/sum_writer.hpp"

namespace onnxconv {

/// The windows are rows of LeftByte with a pixel for each run, and `width` is their last axis. The
/// codes are [taps][channels]. It reads whole vectors of channels.
void byte_depthwise(Context& ctx, const products::LeftRows& windows, const ConvAxis& width,
                    const View<int8_t>& codes, const SumWriter& writer);

}  // namespace onnxconv
