// MatMul and Gemm on operands in ONNX's layout, of any numeric type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/matrix_batch.hpp"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

struct GemmOptions {
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;
};

namespace detail {

void multiply_batch(Context& ctx, const MatrixBatch& batch, const View<float>& a,
                    const View<float>& b, float* c);

// Integers are summed without a sign, so that overflow wraps.
template <class T>
using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <class T>
void multiply_batch(Context& ctx, const MatrixBatch& m, const View<T>& a, const View<T>& b, T* c) {
  const double cost = 0.3 * static_cast<double>(m.depth * m.columns);
  ctx.parallel_for(m.batch.product() * m.rows, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const T* left = a.data() + m.offset(i / m.rows, m.a_strides) + i % m.rows * m.a_row_stride;
      const T* right = b.data() + m.offset(i / m.rows, m.b_strides);
      T* row = c + i * m.columns;
      std::fill_n(row, m.columns, T{0});
      for (int64_t k = 0; k < m.depth; ++k, right += m.b_depth_stride) {
        const auto factor = static_cast<Sum<T>>(left[k * m.a_depth_stride]);
        for (int64_t j = 0; j < m.columns; ++j) {
          const Sum<T> term = factor * static_cast<Sum<T>>(right[j * m.b_column_stride]);
          row[j] = static_cast<T>(static_cast<Sum<T>>(row[j]) + term);
        }
      }
    }
  });
}

template <class T>
T weighted_sum(float alpha, T product, float beta, T addend) {
  if constexpr (std::is_integral_v<T>) {
    // A double would round large integers.
    if (alpha == 1 && beta == 1) return static_cast<T>(Sum<T>(product) + Sum<T>(addend));
    return static_cast<T>(alpha * static_cast<double>(product) +
                          beta * static_cast<double>(addend));
  } else {
    return alpha * product + beta * addend;
  }
}

}  // namespace detail

/// The matrix product as NumPy has it: leading axes broadcast, and a vector is one row or column.
template <class T>
Tensor<T> matmul(Context& ctx, View<T> a, View<T> b, const MatMulOptions& options = {}) {
  using Wide = Compute<T>;
  const detail::MatrixBatch batch(a.shape(), b.shape(), options);
  Tensor<Wide> c = ctx.allocate<Wide>(batch.result);
  if (c.size() > 0) {
    detail::multiply_batch(ctx, batch, convert<Wide>(ctx, a), convert<Wide>(ctx, b), c.data());
  }
  return ctx.writable(convert<T>(ctx, View<Wide>(std::move(c))));
}

/// alpha * a * b + beta * c for two matrices. c broadcasts to the product, and may be left out.
template <class T>
Tensor<T> gemm(Context& ctx, View<T> a, View<T> b, std::type_identity_t<View<T>> c = {},
               const GemmOptions& options = {}) {
  using Wide = Compute<T>;
  if (a.rank() != 2 || b.rank() != 2) {
    fail("Gemm multiplies two matrices, not ", a.shape(), " and ", b.shape());
  }
  Tensor<Wide> y = matmul(ctx, convert<Wide>(ctx, a), convert<Wide>(ctx, b),
                          {.transpose_a = options.transpose_a, .transpose_b = options.transpose_b});
  const Wide zero{0};
  const bool adds = c.present() && options.beta != 0;
  const View<Wide> addend = adds ? convert<Wide>(ctx, c) : View<Wide>(&zero, {});
  if (broadcast_shapes(addend.shape(), y.shape()) != y.shape()) {
    fail("Gemm cannot add ", addend.shape(), " to a product of shape ", y.shape());
  }
  const Shape strides = broadcast_strides(addend.shape(), y.shape());
  const int64_t columns = y.dim(1);
  for (int64_t i = 0; i < y.dim(0); ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      Wide& sum = y[i * columns + j];
      const Wide term = addend[i * strides[0] + j * strides[1]];
      sum = detail::weighted_sum(options.alpha, sum, options.beta, term);
    }
  }
  return ctx.writable(convert<T>(ctx, View<Wide>(std::move(y))));
}

}  // namespace onnxconv
