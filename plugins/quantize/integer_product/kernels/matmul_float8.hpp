// qlinear_matmul for float8 operands, which alone need the kernel for floats.
#pragma once

#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/matmul_integer.hpp"

namespace onnxconv::detail {

template <class A, class B>
  requires(is_float<A> || is_float<B>)
Tensor<float> multiply_centered(Context& ctx, const View<A>& a, const View<A>& a_zero,
                                const View<B>& b, const View<B>& b_zero) {
  const auto less = [](float value, float zero) { return value - zero; };
  return matmul<float>(ctx, combine<float>(ctx, less, a, a_zero),
                       combine<float>(ctx, less, b, b_zero));
}

}  // namespace onnxconv::detail
