// A pointwise convolution of images that are joined along their channels, which are last.
#pragma once

#include <initializer_list>

#include "onnxconv/kernels/linear.hpp"

namespace onnxconv {

// onnxconv-names: concat_and_conv(_, weight) -> conv
/// Reads the parts where they lie. The weights are packed as for conv_channels_last.
Tensor<float> concat_and_conv(Context& ctx, std::initializer_list<View<float>> parts,
                              const View<float>& weights, const LinearOptions& options = {});

}  // namespace onnxconv
