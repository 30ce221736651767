#include "onnxconv/kernels/linear.hpp"

namespace onnxconv {

Tensor<float> linear(Context& ctx, View<float> x, const View<float>& weights,
                     const LinearOptions& options) {
  const Shape& packed = weights.shape();
  const int64_t inputs = x.dim(-1);
  const int64_t outputs = options.outputs > 0 ? options.outputs : packed[0] * panel_width;
  if (packed.size() != 3 || packed[0] != ceil_div(outputs, panel_width) || packed[1] != inputs ||
      packed[2] != panel_width) {
    fail("cannot multiply ", x.shape(), " by weights of ", packed[1], " rows");
  }
  Shape shape = x.shape();
  shape.back() = outputs;
  LayerResult result(ctx, shape, options);
  MatrixProduct product{.rows = shape.product(0, shape.size() - 1),
                        .columns = outputs,
                        .depth = inputs,
                        .a = x.data(),
                        .a_stride = inputs,
                        .b = Panels::packed(weights.data(), inputs),
                        .c_stride = outputs,
                        .cold = true};
  result.epilogue().attach(product);
  matrix_product(ctx, product);
  return result.finish(ctx);
}

}  // namespace onnxconv
