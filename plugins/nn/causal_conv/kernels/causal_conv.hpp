// A depthwise convolution along time, which carries the last samples over to the next call.
#pragma once

#include <cstdint>
#include <tuple>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct CausalConvOptions {
  View<float> bias = {};
  /// The samples before x: [batch, channels, (taps - 1) * dilation]. Zeros if it is left out.
  View<float> past = {};
  int64_t dilation = 1;
  bool silu = false;
};

// onnxconv-names: causal_conv(_, weight) -> conv, history
/// x is [batch, channels, length], and the weights are [channels, 1, taps]. Gives a result of the
/// shape of x, and the past for the next call.
std::tuple<Tensor<float>, Tensor<float>> causal_conv(Context& ctx, View<float> x,
                                                     const View<float>& weights,
                                                     const CausalConvOptions& options = {});

}  // namespace onnxconv
