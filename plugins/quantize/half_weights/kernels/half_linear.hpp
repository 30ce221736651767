// A fully connected layer on weights of 16 bits, which are widened as they are used.
#pragma once

#include "onnxconv/kernels/linear.hpp"

namespace onnxconv {

// onnxconv-names: half_linear(_, weight) -> dense
/// The same as `linear`, for T Float16 or BFloat16.
template <class T>
Tensor<float> half_linear(Context& ctx, View<float> x, const View<T>& weights,
                          const LinearOptions& options = {});

}  // namespace onnxconv
