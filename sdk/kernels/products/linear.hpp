// A fully connected layer on weights that were packed when the model was converted.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/matrix_product.hpp"

namespace onnxconv {

struct LinearOptions {
  /// The number of outputs. Zero means all the packed columns.
  int64_t outputs = 0;
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

/// The shape of the result. Fails unless the weights suit x.
Shape linear_shape(const Shape& x, const Shape& packed, const LinearOptions& options);

/// The product, but for its weights, that takes the rows of x to a result of the given shape.
inline MatrixProduct product_of(const View<float>& x, const Shape& shape, const Epilogue& result) {
  const int64_t rows = shape.product(0, shape.size() - 1);
  return {.rows = rows,
          .columns = shape.back(),
          .depth = x.shape().back(),
          .a = x.data(),
          .c = result,
          .cold = true};
}

// onnxconv-names: linear(_, weight) -> dense
/// activation(clamp(x * weights + bias + residual)) along the last axis of x. The weights are
/// packed as panels.hpp describes.
Tensor<float> linear(Context& ctx, View<float> x, const View<float>& weights,
                     const LinearOptions& options = {});

}  // namespace onnxconv
