// MatMul and Gemm on operands in ONNX's layout, of any numeric type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/lane_product.hpp"
#include "onnxconv/kernels/transpose.hpp"

namespace onnxconv {

struct GemmOptions {
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;
};

namespace detail {

// In both forms, `a` has been transposed if the product asks for that.
void multiply_batch(Context& ctx, const MatrixBatch& m, const View<float>& a, const View<float>& b,
                    float* c);

// Integers are summed without a sign, so that overflow wraps.
template <class T>
using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <class T>
void multiply_batch(Context& ctx, const MatrixBatch& m, const View<T>& a, const View<T>& b, T* c) {
  if constexpr (std::is_integral_v<T>) {
    using Word = std::make_unsigned_t<T>;
    const auto words = [](const View<T>& x) {
      return View<Word>(reinterpret_cast<const Word*>(x.data()), x.shape());
    };
    LaneProduct<Word>(m, words(a), words(b), reinterpret_cast<Word*>(c)).run(ctx);
  } else {
    LaneProduct<T>(m, a, b, c).run(ctx);
  }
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

// onnxconv-names: matmul() -> product
/// The matrix product as NumPy has it: leading axes broadcast, and a vector is one row or column.
template <class T>
Tensor<T> matmul(Context& ctx, View<T> a, View<T> b, const MatMulOptions& options = {}) {
  using Wide = Compute<T>;
  const detail::MatrixBatch batch(a.shape(), b.shape(), options);
  Tensor<Wide> c = ctx.allocate<Wide>(batch.result);
  if (c.size() > 0) {
    if (options.transpose_a && a.rank() > 1) {
      const Shape stack{a.shape().product(0, a.rank() - 2), a.dim(-2), a.dim(-1)};
      a = transpose(ctx, a.reshaped(stack), {0, 2, 1});
    }
    detail::multiply_batch(ctx, batch.joined(), convert<Wide>(ctx, a), convert<Wide>(ctx, b),
                           c.data());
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
  for (int64_t i = 0; (adds || options.alpha != 1) && i < y.dim(0); ++i) {
    Wide* const row = y.data() + i * columns;
    const Wide* const terms = addend.data() + i * strides[0];
    const auto finish = [alpha = options.alpha, beta = options.beta](Wide sum, Wide term) {
      return detail::weighted_sum(alpha, sum, beta, term);
    };
    if (strides[1] == 0) {
      std::transform(row, row + columns, row, [&](Wide sum) { return finish(sum, *terms); });
    } else {
      std::transform(row, row + columns, terms, row, finish);
    }
  }
  return ctx.writable(convert<T>(ctx, View<Wide>(std::move(y))));
}

}  // namespace onnxconv
