// MatMul and Gemm on float operands in ONNX's layout.
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/matrix_batch.hpp"
#include "onnxconv/kernels/vulkan_product.hpp"

namespace onnxconv::vulkan {

inline constexpr auto matmul_shader = spirv({
#include "onnxconv/kernels/vulkan_matmul.comp.inc"
});
inline constexpr auto gemm_shader = spirv({
#include "onnxconv/kernels/vulkan_gemm.comp.inc"
});

struct GemmOptions {
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;
};

// onnxconv-names: matmul() -> product
/// The matrix product as NumPy has it: leading axes broadcast, and a vector is one row or column.
inline Tensor<float> matmul(Context& ctx, View<float> a, View<float> b,
                            const MatMulOptions& options = {}) {
  struct Operands {
    Int depth;
    Int batch_rank;
    AxisInts batch;
    AxisInts a_strides;
    AxisInts b_strides;
  };
  const onnxconv::detail::MatrixBatch batch(a.shape(), b.shape(), options);
  const bool transposes_a = options.transpose_a && a.rank() > 1;
  const onnxconv::detail::MatrixBatch m = transposes_a ? batch : batch.joined();
  const bool transposes_b = m.b_depth_stride == 1;
  const int64_t matrices = m.batch.product();
  LayerResult result(ctx, matmul_shader, {matrices, m.rows, m.columns}, LayerOptions());
  dispatch_product(
      ctx, result,
      {.matrices = matrices,
       .rows = m.rows,
       .columns = m.columns,
       .depth = m.depth,
       .is_aligned = !transposes_a && m.depth % 4 == 0 && (transposes_b || m.columns % 4 == 0),
       .constants = {transposes_a, transposes_b},
       .reads = {a, b}},
      Operands{m.depth, m.batch.size(), m.batch, m.a_strides, m.b_strides});
  View<float> c = result.finish().reshaped(m.result);
  return ctx.writable(std::move(c));
}

/// alpha * a * b + beta * c for two matrices. c broadcasts to the product, and may be left out.
inline Tensor<float> gemm(Context& ctx, View<float> a, View<float> b, View<float> c = {},
                          const GemmOptions& options = {}) {
  struct Parameters {
    Int count;
    Int columns;
    float alpha;
    float beta;
    Int row_stride;
    Int column_stride;
  };
  if (a.rank() != 2 || b.rank() != 2) {
    fail("Gemm multiplies two matrices, not ", a.shape(), " and ", b.shape());
  }
  Tensor<float> y =
      matmul(ctx, std::move(a), std::move(b),
             {.transpose_a = options.transpose_a, .transpose_b = options.transpose_b});
  const bool adds = c.present() && options.beta != 0;
  if (!adds && options.alpha == 1) return y;
  const Shape addend = adds ? c.shape() : Shape();
  if (broadcast_shapes(addend, y.shape()) != y.shape()) {
    fail("Gemm cannot add ", addend, " to a product of shape ", y.shape());
  }
  const Shape strides = broadcast_strides(addend, y.shape());
  ctx.dispatch({.shader = gemm_shader,
                .constants = {adds},
                .groups = ctx.groups_for(y.size()),
                .writes = {y},
                .reads = {c}},
               Parameters{y.size(), y.dim(1), options.alpha, options.beta, strides[0], strides[1]});
  return y;
}

}  // namespace onnxconv::vulkan
