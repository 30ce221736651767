// A fully connected layer on weights of 16 bits, which are widened as they are used.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_cooperative_linear.hpp"
#include "onnxconv/kernels/vulkan_dense.hpp"
#include "onnxconv/kernels/vulkan_narrow_numbers.hpp"

namespace onnxconv::vulkan {

inline constexpr auto half_linear_shader = spirv({
#include "onnxconv/kernels/vulkan_half_linear.comp.inc"
});

struct HalfLinearOptions {
  /// The number of outputs. Zero means all the packed columns.
  int64_t outputs = 0;
  /// Whether it may use cooperative matrices. The weights must be finite Float16.
  bool cooperative = false;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

// onnxconv-names: half_linear(_, weight) -> dense
/// The same as `linear`, for T Float16 or BFloat16.
template <class T>
Tensor<float> half_linear(Context& ctx, View<float> x, const View<T>& weights,
                          const HalfLinearOptions& options = {}) {
  const Shape shape = dense_shape(x.shape(), weights.shape(), options.outputs);
  LayerResult result(ctx, half_linear_shader, shape, options);
  const auto multiply = [&](const Part& panels, Product product, const Dense& dense) {
    const View<T> own = panels.of(weights);
    product.constants = {number_kind<T>()};
    product.reads = {x, own};
    if (options.cooperative && cooperative::serves(ctx.limits(), product)) {
      cooperative::dispatch(ctx, result, options.activation, product, dense);
    } else {
      dispatch_product(ctx, result, product, dense);
    }
  };
  for_each_dense_product(ctx, x, weights, shape.back(), multiply);
  return result.finish();
}

}  // namespace onnxconv::vulkan
