// Matrix products of quantized operands. A scale or a zero point is one number, one for each row of
// the left operand or column of the right one, or a tensor that broadcasts to its operand.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/quantized_operand.hpp"

namespace onnxconv {
namespace detail {

/// Products of stacks of matrices, whose leading axes broadcast.
Tensor<int32_t> multiply_centered(Context& ctx, const View<int16_t>& a, const View<int16_t>& b);
/// Only for float8 operands. See matmul_float8.hpp.
Tensor<float> multiply_centered(Context& ctx, const View<float>& a, const View<float>& b);

/// The product's shape without the axes that vector operands were given.
Shape without_vector_axes(const Shape& product, int a_rank, int b_rank);

/// The product in which a vector counts as a matrix of one row or column.
template <class A, class B>
auto matrix_sums(Context& ctx, const View<A>& a, const View<A>& a_zero, const View<B>& b,
                 const View<B>& b_zero) {
  if (a.rank() == 0 || b.rank() == 0) fail("cannot multiply ", a.shape(), " by ", b.shape());
  const auto left = centered(ctx, a.rank() == 1 ? a.reshaped({1, a.size()}) : a, a_zero, 1);
  const auto right = centered(ctx, b.rank() == 1 ? b.reshaped({b.size(), 1}) : b, b_zero, 0);
  using Wide = std::conditional_t<is_float<A> || is_float<B>, float, int16_t>;
  return multiply_centered(ctx, convert<Wide>(ctx, left), convert<Wide>(ctx, right));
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
  return detail::requantize(ctx, sums, detail::along_axis(a.scale, 1),
                            detail::along_axis(b.scale, 0), scale, zero_point)
      .reshaped(detail::without_vector_axes(sums.shape(), a.values.rank(), b.values.rank()));
}

}  // namespace onnxconv
