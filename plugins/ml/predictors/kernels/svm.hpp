// Support vector machines, as LIBSVM trains them.
#pragma once

#include <utility>

#include "onnxconv/kernels/scores.hpp"

namespace onnxconv {

enum class SvmKernel : uint8_t { linear, poly, rbf, sigmoid };

struct Svm {
  /// [features, vectors], so that a row meets many vectors at once.
  View<float> vectors;
  /// [classes - 1, vectors], or one row for regression.
  View<float> coefficients;
  /// The intercept of each pair of classes, or of the regression.
  View<float> rho;
  SvmKernel kernel = SvmKernel::linear;
  float gamma = 0;
  float coef0 = 0;
  float degree = 0;
};

struct SvmClasses {
  /// Where the vectors of each class start, and where the last end.
  View<int64_t> starts;
  /// For each pair of classes, the sigmoid that turns its decision into a probability, if any.
  View<float> prob_a = {};
  View<float> prob_b = {};
  PostTransform transform = PostTransform::none;
};

namespace detail {

struct SvmVerdict {
  /// [rows, classes]: the pairs that each class wins.
  Tensor<int32_t> wins;
  Tensor<float> scores;
};

Tensor<float> svm_values(Context& ctx, const View<float>& x, const Svm& svm);
SvmVerdict svm_verdict(Context& ctx, const View<float>& x, const Svm& svm,
                       const SvmClasses& classes);

}  // namespace detail

/// The regression's values, as [rows, 1].
template <class Input>
Tensor<float> svm_regress(Context& ctx, View<Input> x, const Svm& svm) {
  return detail::svm_values(ctx, detail::feature_rows<float>(ctx, std::move(x)), svm);
}

/// 1 where a one-class machine's value is positive, and -1 for an outlier.
inline Tensor<float> inliers(Tensor<float> values) {
  for (float& value : values) {
    value = value > 0 ? 1.0F : -1.0F;
  }
  return values;
}

/// The class that wins the most pairs, and each class's probability or else each pair's decision.
template <class Input, class Label>
Classes<Label> svm_classify(Context& ctx, View<Input> x, const Svm& svm, View<Label> labels,
                            const SvmClasses& classes) {
  const detail::SvmVerdict verdict =
      detail::svm_verdict(ctx, detail::feature_rows<float>(ctx, std::move(x)), svm, classes);
  return {detail::best_labels(ctx, verdict.wins, labels), verdict.scores};
}

}  // namespace onnxconv
