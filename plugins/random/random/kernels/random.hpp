// Tensors of samples from common distributions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "onnxconv/kernels/double_functions.hpp"
#include "onnxconv/kernels/random_source.hpp"
#include "onnxconv/kernels/trigonometry.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {
namespace detail {

/// A tensor whose element i is `sample(stream, i)`, each with a stream of its own.
template <class T, class Sample>
Tensor<T> draw_each(Context& ctx, RandomStream streams, const Shape& shape, const Sample& sample) {
  Tensor<T> result = ctx.allocate<T>(shape);
  ctx.parallel_for(result.size(), 10, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      result[i] = static_cast<T>(sample(streams.branch(static_cast<uint64_t>(i)), i));
    }
  });
  return result;
}

}  // namespace detail

struct NormalOptions {
  float mean = 0;
  /// The standard deviation.
  float scale = 1;
};

template <class T>
Tensor<T> random_normal(Context& ctx, RandomSource& source, const Shape& shape,
                        NormalOptions options = {}) {
  using Real = Compute<T>;
  const RandomStream streams = source.draw();
  const auto first = [](RandomStream stream, int64_t) { return 1 - stream.uniform(); };
  const auto second = [](RandomStream stream, int64_t) {
    stream.uniform();
    return 2 * std::numbers::pi * stream.uniform();
  };
  // The Box-Muller transform.
  const auto normal = [](auto share, auto angle, auto mean, auto scale) {
    return mean + scale * simd::sqrt(-2.0F * simd::log(share)) * simd::cos(angle);
  };
  View<Real> samples = elementwise(ctx, normal, detail::draw_each<Real>(ctx, streams, shape, first),
                                   detail::draw_each<Real>(ctx, streams, shape, second),
                                   options.mean, options.scale);
  return ctx.writable(convert<T>(ctx, std::move(samples)));
}

struct UniformOptions {
  float low = 0;
  float high = 1;
};

/// Samples from [low, high).
template <class T>
Tensor<T> random_uniform(Context& ctx, RandomSource& source, const Shape& shape,
                         UniformOptions options = {}) {
  const double width = double{options.high} - options.low;
  return detail::draw_each<T>(ctx, source.draw(), shape, [&](RandomStream stream, int64_t) {
    const auto draw = [&] { return static_cast<T>(options.low + width * stream.uniform()); };
    const auto is_end = [&](Compute<T> sample) { return sample == options.high; };
    // Rounding to T may reach the excluded end.
    T sample = draw();
    for (int attempt = 1; is_end(sample) && attempt < 32; ++attempt) {
      sample = draw();
    }
    return is_end(sample) ? static_cast<T>(options.low) : sample;
  });
}

/// 1 with each of the given probabilities, and otherwise 0.
template <class T, class Real>
Tensor<T> bernoulli(Context& ctx, RandomSource& source, View<Real> probabilities) {
  return detail::draw_each<T>(
      ctx, source.draw(), probabilities.shape(), [&](RandomStream stream, int64_t i) {
        return stream.uniform() < static_cast<Compute<Real>>(probabilities[i]) ? 1 : 0;
      });
}

struct MultinomialOptions {
  int64_t samples = 1;
};

/// For each row of logarithms of weights, the indices of classes drawn with those weights.
template <class Index, class Real>
Tensor<Index> multinomial(Context& ctx, RandomSource& source, View<Real> logits,
                          MultinomialOptions options = {}) {
  if (logits.rank() != 2 || logits.dim(1) == 0) {
    fail("Multinomial needs a matrix with at least one class, not ", logits.shape());
  }
  const int64_t classes = logits.dim(1);
  const Tensor<double> sums = ctx.writable(convert<double>(ctx, logits));
  for (double* row = sums.begin(); row != sums.end(); row += classes) {
    const auto larger = [](double a, double b) { return std::max(a, b); };
    doubles::exponentiate(row, classes, std::reduce(row, row + classes, *row, larger));
    std::partial_sum(row, row + classes, row);
    if (std::isnan(row[classes - 1])) {
      fail("the weights of Multinomial must be finite, and not all zero");
    }
  }
  const Shape shape{logits.dim(0), options.samples};
  return detail::draw_each<Index>(ctx, source.draw(), shape, [&](RandomStream stream, int64_t i) {
    const double* row = sums.data() + i / options.samples * classes;
    return std::upper_bound(row, row + classes - 1, stream.uniform() * row[classes - 1]) - row;
  });
}

}  // namespace onnxconv
