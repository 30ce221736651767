// From a predictor's raw scores to probabilities and labels.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <tuple>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// softmax_zero leaves scores of zero out.
enum class PostTransform : uint8_t { none, softmax, logistic, softmax_zero, probit };

struct ClassifyOptions {
  PostTransform transform = PostTransform::none;
  /// One score for two classes is that of the second. It stands for {-s, s}, or with this for
  /// {1 - s, s}.
  bool complement = false;
};

/// A label for each row, and a row of scores.
template <class Label>
using Classes = std::tuple<Tensor<Label>, Tensor<float>>;

namespace detail {

// A predictor's input as rows of features in its own type. A vector is one row.
template <class T, class Input>
View<T> feature_rows(Context& ctx, View<Input> x) {
  if (x.rank() != 1 && x.rank() != 2) fail("expected rows of features, but got ", x.shape());
  const Shape shape{x.rank() == 1 ? 1 : x.dim(0), x.dim(-1)};
  return convert<T>(ctx, std::move(x)).reshaped(shape);
}

// Winitzki's approximation, by which ONNX's reference implementation defines it.
template <class T>
T probit(T probability) {
  const auto a = static_cast<T>(0.147);
  const T x = 2 * probability - 1;
  const T logarithm = std::log((1 - x) * (1 + x));
  const T v = 2 / (std::numbers::pi_v<T> * a) + logarithm / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(v * v - logarithm / a) - v)), x);
}

template <class T>
void normalize_exponentials(std::span<T> row, bool skip_zeros) {
  const T largest = *std::max_element(row.begin(), row.end());
  T sum = 0;
  for (T& score : row) {
    score = skip_zeros && std::abs(score) <= static_cast<T>(1e-7) ? 0 : std::exp(score - largest);
    sum += score;
  }
  for (T& score : row) {
    score = sum == 0 ? 1 / static_cast<T>(row.size()) : score / sum;
  }
}

template <class T>
void transform_row(std::span<T> row, PostTransform transform) {
  if (transform == PostTransform::logistic) {
    std::transform(row.begin(), row.end(), row.begin(), [](T s) { return 1 / (1 + std::exp(-s)); });
  } else if (transform == PostTransform::probit) {
    std::transform(row.begin(), row.end(), row.begin(), probit<T>);
  } else {
    normalize_exponentials(row, transform == PostTransform::softmax_zero);
  }
}

template <class T>
Tensor<T> both_classes(Context& ctx, const Tensor<T>& second, bool complement) {
  Tensor<T> both = ctx.allocate<T>({second.size(), 2});
  for (int64_t i = 0; i < second.size(); ++i) {
    both[2 * i] = complement ? 1 - second[i] : -second[i];
    both[2 * i + 1] = second[i];
  }
  return both;
}

// For each row, the label of its first largest score.
template <class Label, class Score>
Tensor<Label> best_labels(Context& ctx, const Tensor<Score>& scores, const View<Label>& labels) {
  const int64_t classes = scores.dim(1);
  if (labels.size() != classes) fail("there are ", labels.size(), " labels for ", scores.shape());
  Tensor<Label> best = ctx.allocate<Label>({scores.dim(0)});
  for (int64_t i = 0; i < best.size(); ++i) {
    const Score* row = scores.data() + i * classes;
    best[i] = labels[std::max_element(row, row + classes) - row];
  }
  return best;
}

}  // namespace detail

/// Transforms each row of a matrix of scores.
template <class T>
Tensor<T> post_transform(Context& ctx, Tensor<T> scores, PostTransform transform) {
  const int64_t width = scores.dim(1);
  if (transform == PostTransform::none || width == 0) return scores;
  ctx.parallel_for(scores.dim(0), 8 * static_cast<double>(width), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      detail::transform_row(std::span<T>(scores.data() + i * width, width), transform);
    }
  });
  return scores;
}

/// The best label of each row of raw scores, and the transformed scores.
template <class T, class Label>
Classes<Label> classify(Context& ctx, Tensor<T> raw, View<Label> labels,
                        const ClassifyOptions& options = {}) {
  if (raw.dim(1) == 1 && labels.size() == 2) {
    raw = detail::both_classes(ctx, raw, options.complement);
  }
  Tensor<Label> best = detail::best_labels(ctx, raw, labels);
  Tensor<float> scores = ctx.writable(convert<float>(ctx, View<T>(std::move(raw))));
  return {std::move(best), post_transform(ctx, std::move(scores), options.transform)};
}

}  // namespace onnxconv
