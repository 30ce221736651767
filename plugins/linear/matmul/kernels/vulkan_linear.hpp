// A fully connected layer on weights that were packed when the model was converted.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_dense.hpp"

namespace onnxconv::vulkan {

inline constexpr auto linear_shader = spirv({
#include "onnxconv/kernels/vulkan_linear.comp.inc"
});

struct LinearOptions {
  /// The number of outputs. Zero means all the packed columns.
  int64_t outputs = 0;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

// onnxconv-names: linear(_, weight) -> dense
/// activation(clamp(x * weights + bias + residual)) along the last axis of x.
inline Tensor<float> linear(Context& ctx, View<float> x, const View<float>& weights,
                            const LinearOptions& options = {}) {
  const Shape shape = dense_shape(x.shape(), weights.shape(), options.outputs);
  LayerResult result(ctx, linear_shader, shape, options);
  const auto multiply = [&](const Part& panels, Product product, const Dense& dense) {
    const View<float> own = panels.of(weights);
    product.reads = {x, own};
    dispatch_product(ctx, result, product, dense);
  };
  for_each_dense_product(ctx, x, weights, shape.back(), multiply);
  return result.finish();
}

}  // namespace onnxconv::vulkan
