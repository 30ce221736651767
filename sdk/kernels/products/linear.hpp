// A fully connected layer on weights that were packed when the model was converted.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/epilogue.hpp"

namespace onnxconv {

struct LinearOptions {
  /// The number of outputs. Zero means all the packed columns.
  int64_t outputs = 0;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

/// activation(clamp(x * weights + bias + residual)) along the last axis of x. The weights are
/// [outputs / 16][inputs][16], padded with zeros.
Tensor<float> linear(Context& ctx, View<float> x, const View<float>& weights,
                     const LinearOptions& options = {});

}  // namespace onnxconv
