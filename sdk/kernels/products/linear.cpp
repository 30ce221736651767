#include "onnxconv/kernels/linear.hpp"

namespace onnxconv {

ONNXCONV_SHARED Shape linear_shape(const Shape& x, const Shape& packed,
                                   const LinearOptions& options) {
  const int64_t outputs = options.outputs > 0 ? options.outputs : packed[0] * panel_width;
  if (packed.size() != 3 || packed[0] != ceil_div(outputs, panel_width) ||
      packed[1] != x[normalize_axis(-1, x.size())] || packed[2] != panel_width) {
    fail("cannot multiply ", x, " by weights of ", packed[1], " rows");
  }
  Shape shape = x;
  shape.back() = outputs;
  return shape;
}

ONNXCONV_SHARED Tensor<float> linear(Context& ctx, View<float> x, const View<float>& weights,
                                     const LinearOptions& options) {
  const Shape shape = linear_shape(x.shape(), weights.shape(), options);
  LayerResult result(ctx, shape, options);
  MatrixProduct product = product_of(x, shape, result.epilogue());
  product.b = Panels::packed(weights.data(), product.depth);
  matrix_product(ctx, product);
  return result.finish(ctx);
}

}  // namespace onnxconv
