// Arithmetic on features, which lie along the last axis.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// What a row is divided by: its largest element, or one of two norms.
enum class RowNorm : uint8_t { max, l1, l2 };

namespace detail {

template <class T>
int64_t feature_count(const View<T>& x) {
  return x.rank() == 0 ? 1 : x.dim(-1);
}

// The step through a table that has an entry for each feature, or one for all.
inline int64_t feature_step(int64_t entries, int64_t features) {
  if (entries != 1 && entries != features) {
    fail("the model has ", entries, " features, but a row has ", features);
  }
  return entries == 1 ? 0 : 1;
}

// Applies `function(element, feature)`.
template <class Result, class T, class Function>
Tensor<Result> map_features(Context& ctx, const View<T>& x, const Function& function) {
  Tensor<Result> y = ctx.allocate<Result>(x.shape());
  const int64_t features = feature_count(x);
  for (int64_t start = 0; start < x.size(); start += features) {
    for (int64_t i = 0; i < features; ++i) {
      y[start + i] = static_cast<Result>(function(x[start + i], i));
    }
  }
  return y;
}

template <class T>
double row_norm(const T* row, int64_t size, RowNorm norm) {
  if (norm == RowNorm::max) return static_cast<double>(*std::max_element(row, row + size));
  double sum = 0;
  for (int64_t i = 0; i < size; ++i) {
    const auto value = static_cast<double>(row[i]);
    sum += norm == RowNorm::l1 ? std::abs(value) : value * value;
  }
  return norm == RowNorm::l1 ? sum : std::sqrt(sum);
}

}  // namespace detail

/// (x - offset) * scale.
template <class T>
Tensor<float> scale_features(Context& ctx, View<T> x, View<float> offset, View<float> scale) {
  const int64_t offset_step = detail::feature_step(offset.size(), detail::feature_count(x));
  const int64_t scale_step = detail::feature_step(scale.size(), detail::feature_count(x));
  return detail::map_features<float>(ctx, x, [&](T value, int64_t i) {
    return (value - offset[i * offset_step]) * scale[i * scale_step];
  });
}

/// 1 above the threshold, and 0 elsewhere.
template <class T>
Tensor<T> binarize(Context& ctx, View<T> x, float threshold) {
  return detail::map_features<T>(
      ctx, x, [&](T value, int64_t) { return static_cast<double>(value) > threshold; });
}

/// Replaces each element that is `missing`, which may be NaN, by its feature's substitute.
template <class T, class Substitute>
Tensor<T> impute(Context& ctx, View<T> x, View<Substitute> substitutes,
                 std::type_identity_t<Substitute> missing) {
  const int64_t features = detail::feature_count(x);
  const int64_t step = detail::feature_step(substitutes.size(), features);
  // A dense table, and a choice without a branch, let the compiler vectorise.
  const Tensor<T> table = ctx.allocate<T>({features});
  for (int64_t i = 0; i < features; ++i) {
    table[i] = static_cast<T>(substitutes[i * step]);
  }
  const int nan_is_missing = std::isnan(missing) ? 1 : 0;
  return detail::map_features<T>(ctx, x, [=, entries = table.data()](T value, int64_t i) {
    const int is_missing = int{value == missing} | (int{std::isnan(value)} & nan_is_missing);
    return detail::pick(is_missing != 0, entries[i], value);
  });
}

/// Divides each row by its norm, unless that is zero.
template <class T>
Tensor<float> normalize_features(Context& ctx, View<T> x, RowNorm norm) {
  const int64_t features = detail::feature_count(x);
  Tensor<float> y = ctx.allocate<float>(x.shape());
  for (int64_t start = 0; start < x.size(); start += features) {
    const double found = detail::row_norm(x.data() + start, features, norm);
    const double divisor = found == 0 ? 1 : found;
    for (int64_t i = start; i < start + features; ++i) {
      y[i] = static_cast<float>(static_cast<double>(x[i]) / divisor);
    }
  }
  return y;
}

}  // namespace onnxconv
