// Matrix products of quantized operands. A scale or a zero point is one number, one for each row of
// the left operand or column of the right one, or a tensor that broadcasts to its operand.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>

#include "onnxconv/kernels/byte_product.hpp"
#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/quantized_operand.hpp"
#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {
namespace detail {

/// Packs a matrix with a zero point for each column.
QuantizedWeights packed_columns(Context& ctx, const QuantizedInput& b,
                                const View<int8_t>& zero_points);

/// Products of stacks of matrices, whose leading axes broadcast. It serves float8 operands, and is
/// exact for bytes up to a depth of 256.
template <class A, class B>
Tensor<float> multiply_as_floats(Context& ctx, const View<A>& a, const View<A>& a_zero,
                                 const View<B>& b, const View<B>& b_zero) {
  const auto less = [](float value, float zero) { return value - zero; };
  return matmul<float>(ctx, combine<float>(ctx, less, a, a_zero),
                       combine<float>(ctx, less, b, b_zero));
}

/// The same for bytes at any depth.
template <class A, class B>
Tensor<int32_t> multiply_centered(Context& ctx, const View<A>& a, const View<A>& a_zero,
                                  const View<B>& b, const View<B>& b_zero) {
  const MatrixBatch m = MatrixBatch(a.shape(), b.shape(), {}).joined();
  if (a.size() == 0 || b.size() == 0) return ctx.filled<int32_t>(m.result, 0);
  // Matrices of bytes go one at a time. Small ones would not repay that, nor keep threads busy.
  const int64_t small = int64_t{32768} * ctx.threads() * ctx.threads();
  if (m.batch.product() > 1 && m.depth <= 256 && m.rows * m.depth * m.columns < small) {
    return combine<int32_t>(ctx, std::identity(), multiply_as_floats(ctx, a, a_zero, b, b_zero));
  }
  const auto spread = [&](const auto& zeros, const Shape& shape) {
    return copy_strided(ctx, zeros.data(), shape, broadcast_strides(zeros.shape(), shape));
  };
  // The kernel takes one zero point for a, and one for each column of b. Others make a product of
  // their own.
  const auto less = [](uint32_t sum, uint32_t share) { return sum - share; };
  if (a_zero.size() != 1) {
    const auto of = [&](const View<A>& x) {
      return multiply_centered<A>(ctx, x, scalar(ctx, A{}), b, b_zero);
    };
    return combine<int32_t>(ctx, less, of(a), of(spread(a_zero, a.shape())));
  }
  if (b_zero.rank() > 1 && b_zero.dim(-2) != 1) {
    const auto of = [&](const View<B>& x) {
      return multiply_centered<A, B>(ctx, a, a_zero, x, scalar(ctx, B{}));
    };
    return combine<int32_t>(ctx, less, of(b), of(spread(b_zero, b.shape())));
  }
  Shape by_column = b.shape();
  by_column[b.rank() - 2] = 1;
  const View<int8_t> zeros = spread(with_sign(ctx, b_zero), by_column);
  Tensor<int32_t> y = ctx.allocate<int32_t>(m.result);
  for (int64_t i = 0; i < m.batch.product(); ++i) {
    const int64_t start = m.offset(i, m.b_strides);
    const QuantizedInput left(a.part(m.offset(i, m.a_strides), {m.rows, m.depth}), 1, a_zero[0]);
    const QuantizedWeights right = packed_columns(ctx, {b.part(start, {m.depth, m.columns}), 1},
                                                  zeros.part(start / m.depth, {m.columns}));
    SumWriter writer(ctx, left, right);
    writer.integers = &y[i * m.rows * m.columns];
    byte_product(ctx, left, right, writer);
  }
  return y;
}

/// The product's shape without the axes that vector operands were given.
inline Shape without_vector_axes(const Shape& product, int a_rank, int b_rank) {
  Shape shape = product.slice(0, product.size() - 2);
  if (a_rank > 1) shape.push_back(product[product.size() - 2]);
  if (b_rank > 1) shape.push_back(product.back());
  return shape;
}

/// The product in which a vector counts as a matrix of one row or column.
template <class A, class B>
auto matrix_sums(Context& ctx, const View<A>& a, const View<A>& a_zero, const View<B>& b,
                 const View<B>& b_zero) {
  if (a.rank() == 0 || b.rank() == 0) fail("cannot multiply ", a.shape(), " by ", b.shape());
  const View<A> left = a.rank() == 1 ? a.reshaped({1, a.size()}) : a;
  const View<B> right = b.rank() == 1 ? b.reshaped({b.size(), 1}) : b;
  const View<A> left_zero = along_axis(a_zero, left.shape(), 1);
  const View<B> right_zero = along_axis(b_zero, right.shape(), 0);
  if constexpr (is_float<A> || is_float<B>) {
    return multiply_as_floats(ctx, left, left_zero, right, right_zero);
  } else {
    return multiply_centered(ctx, left, left_zero, right, right_zero);
  }
}

}  // namespace detail

/// (a - a_zero) times (b - b_zero), by NumPy's rules.
template <class A, class B>
View<int32_t> matmul_integer(Context& ctx, View<A> a, View<B> b,
                             std::type_identity_t<View<A>> a_zero = {},
                             std::type_identity_t<View<B>> b_zero = {}) {
  const Tensor<int32_t> sums = detail::matrix_sums(ctx, a, a_zero, b, b_zero);
  return sums.reshaped(detail::without_vector_axes(sums.shape(), a.rank(), b.rank()));
}

/// The product of two quantized tensors, quantized with one scale and zero point.
template <class A, class B, class Scale, class Result>
View<Result> qlinear_matmul(Context& ctx, Scaled<A, Scale> a, Scaled<B, Scale> b, View<Scale> scale,
                            View<Result> zero_point) {
  const auto sums = detail::matrix_sums(ctx, a.values, a.zero_point, b.values, b.zero_point);
  return detail::requantize(ctx, sums, detail::along_axis(a.scale, sums.shape(), 1),
                            detail::along_axis(b.scale, sums.shape(), 0), scale, zero_point)
      .reshaped(detail::without_vector_axes(sums.shape(), a.values.rank(), b.values.rank()));
}

}  // namespace onnxconv
