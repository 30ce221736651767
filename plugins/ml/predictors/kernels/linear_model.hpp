// The scores of linear classifiers and regressors.
#pragma once

#include <utility>

#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/scores.hpp"

namespace onnxconv {

/// The scores [rows, targets] for coefficients [targets, features]. The intercepts may be left out.
template <class Input>
Tensor<float> linear_model(Context& ctx, View<Input> x, View<float> coefficients,
                           View<float> intercepts) {
  View<float> rows = detail::feature_rows<float>(ctx, std::move(x));
  if (rows.dim(1) != coefficients.dim(1)) {
    fail("the model has ", coefficients.dim(1), " features, but a row has ", rows.dim(1));
  }
  return gemm(ctx, std::move(rows), coefficients, intercepts, {.transpose_b = true});
}

}  // namespace onnxconv
