#include "onnxconv/kernels/svm.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "onnxconv/runtime/simd_math.hpp"

namespace onnxconv::detail {
namespace {

using simd::Floats;

// The kernel function of a row and `count` vectors, from vector `first` on.
Floats similarities(const float* row, const Svm& svm, int64_t first, int64_t count) {
  const int64_t features = svm.vectors.shape()[0];
  const int64_t stride = svm.vectors.shape()[1];
  const bool is_radial = svm.kernel == SvmKernel::rbf;
  Floats sum = 0.0F;
  for (int64_t k = 0; k < features; ++k) {
    const Floats entries = Floats::load(svm.vectors.data() + k * stride + first, count);
    const Floats difference = entries - row[k];
    sum =
        is_radial ? multiply_add(difference, difference, sum) : multiply_add(entries, row[k], sum);
  }
  if (is_radial) return simd::exp(sum * -svm.gamma);
  if (svm.kernel == SvmKernel::linear) return sum;
  const Floats shifted = sum * svm.gamma + svm.coef0;
  return svm.kernel == SvmKernel::sigmoid ? simd::tanh(shifted) : shifted;
}

// Calls `use(row, values)` with the kernel function of each row and every vector.
template <class Use>
void compare_rows(Context& ctx, const View<float>& x, const Svm& svm, const Use& use) {
  const int64_t features = svm.vectors.dim(0);
  const int64_t vectors = svm.vectors.dim(1);
  if (x.dim(1) != features) fail("the SVM has ", features, " features, but a row has ", x.dim(1));
  const Tensor<float> scratch = ctx.allocate<float>({ctx.threads(), vectors});
  const double cost = 0.1 * static_cast<double>(vectors * (features + 20));
  ctx.parallel_for(x.dim(0), cost, [&](int64_t begin, int64_t end, int thread) {
    float* values = scratch.data() + thread * vectors;
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t i = 0; i < vectors; i += Floats::size) {
        const int64_t count = std::min<int64_t>(Floats::size, vectors - i);
        similarities(x.data() + row * features, svm, i, count).store(values + i, count);
      }
      for (int64_t i = 0; svm.kernel == SvmKernel::poly && i < vectors; ++i) {
        values[i] = std::pow(values[i], svm.degree);
      }
      use(row, values);
    }
  });
}

// In double, since large terms of both signs nearly cancel.
double sum_over_support(const float* weights, const float* values, int64_t begin, int64_t end) {
  return std::transform_reduce(weights + begin, weights + end, values + begin, 0.0, std::plus<>(),
                               std::multiplies<double>());
}

// Calls `visit(pair, i, j)` for the classes i < j.
template <class Visit>
void for_each_pair(int64_t classes, const Visit& visit) {
  int64_t pair = 0;
  for (int64_t i = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j) {
      visit(pair++, i, j);
    }
  }
}

// Finds the p with sum 1 that minimises p' Q p: the second method of Wu, Lin and Weng, "Probability
// estimates for multi-class classification by pairwise coupling". It stops where LIBSVM does.
void minimize_form(const double* q, int64_t size, double* p) {
  const auto gradient = [&](int64_t i) {
    return std::inner_product(p, p + size, q + i * size, 0.0);
  };
  const auto form = [&] {
    double sum = 0;
    for (int64_t i = 0; i < size; ++i) {
      sum += p[i] * gradient(i);
    }
    return sum;
  };
  std::fill_n(p, size, 1.0 / size);
  for (int sweep = 0; sweep < 100; ++sweep) {
    double value = form();
    bool settled = true;
    for (int64_t i = 0; i < size; ++i) {
      settled = settled && std::abs(gradient(i) - value) < 0.005 / size;
    }
    if (settled) return;
    for (int64_t i = 0; i < size; ++i) {
      const double slope = gradient(i);
      const double step = (value - slope) / q[i * size + i];
      const double scale = 1 / (1 + step);
      value = (value + step * (step * q[i * size + i] + 2 * slope)) * scale * scale;
      p[i] += step;
      std::transform(p, p + size, p, [&](double share) { return share * scale; });
    }
  }
}

Tensor<float> probabilities(Context& ctx, const Tensor<float>& decisions,
                            const SvmClasses& classes) {
  const int64_t size = classes.starts.size() - 1;
  const int64_t pairs = decisions.dim(1);
  Tensor<float> result = ctx.allocate<float>({decisions.dim(0), size});
  const Tensor<double> scratch = ctx.allocate<double>({ctx.threads(), size + 1, size});
  ctx.parallel_for(result.dim(0), 30.0 * pairs, [&](int64_t begin, int64_t end, int thread) {
    double* q = scratch.data() + thread * (size + 1) * size;
    double* p = q + size * size;
    for (int64_t row = begin; row < end; ++row) {
      std::fill(q, p, 0.0);
      for_each_pair(size, [&](int64_t pair, int64_t i, int64_t j) {
        const double odds =
            decisions[row * pairs + pair] * classes.prob_a[pair] + classes.prob_b[pair];
        const double first = std::clamp(1 / (1 + std::exp(odds)), 1e-7, 1 - 1e-7);
        q[i * size + i] += (1 - first) * (1 - first);
        q[j * size + j] += first * first;
        q[i * size + j] = q[j * size + i] = -first * (1 - first);
      });
      minimize_form(q, size, p);
      std::copy_n(p, size, result.data() + row * size);
    }
  });
  return result;
}

}  // namespace

ONNXCONV_SHARED Tensor<float> svm_values(Context& ctx, const View<float>& x, const Svm& svm) {
  Tensor<float> y = ctx.allocate<float>({x.dim(0), 1});
  compare_rows(ctx, x, svm, [&](int64_t row, const float* values) {
    y[row] =
        sum_over_support(svm.coefficients.data(), values, 0, svm.coefficients.size()) + svm.rho[0];
  });
  return y;
}

ONNXCONV_SHARED SvmVerdict svm_verdict(Context& ctx, const View<float>& x, const Svm& svm,
                                       const SvmClasses& classes) {
  const int64_t count = classes.starts.size() - 1;
  const int64_t pairs = svm.rho.size();
  const int64_t vectors = svm.vectors.dim(1);
  const Tensor<int32_t> wins = ctx.filled<int32_t>({x.dim(0), count}, 0);
  Tensor<float> scores = ctx.allocate<float>({x.dim(0), pairs});
  compare_rows(ctx, x, svm, [&](int64_t row, const float* values) {
    // A class's vectors have a row of coefficients for each of the other classes.
    const auto share = [&](int64_t own, int64_t other) {
      return sum_over_support(svm.coefficients.data() + (other > own ? other - 1 : other) * vectors,
                              values, classes.starts[own], classes.starts[own + 1]);
    };
    for_each_pair(count, [&](int64_t pair, int64_t i, int64_t j) {
      const double decision = share(i, j) + share(j, i) + svm.rho[pair];
      scores[row * pairs + pair] = static_cast<float>(decision);
      ++wins[row * count + (decision > 0 ? i : j)];
    });
  });
  if (classes.prob_a.present()) {
    scores = probabilities(ctx, scores, classes);
  } else if (count == 2) {
    scores = both_classes(ctx, scores, false);
  }
  return {wins, post_transform(ctx, std::move(scores), classes.transform)};
}

}  // namespace onnxconv::detail
