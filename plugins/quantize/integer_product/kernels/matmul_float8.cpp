#include "onnxconv/kernels/matmul_float8.hpp"

#include "onnxconv/kernels/matmul.hpp"

namespace onnxconv::detail {

Tensor<float> multiply_centered(Context& ctx, const View<float>& a, const View<float>& b) {
  return matmul(ctx, a, b);
}

}  // namespace onnxconv::detail
