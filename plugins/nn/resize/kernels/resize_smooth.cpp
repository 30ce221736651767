// Interpolation is separable, so each axis that changes takes one pass over the tensor.
#include "onnxconv/kernels/resize_smooth.hpp"

#include <algorithm>
#include <numeric>

#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::resizing {
namespace {

using reducers::Lines;

double filter_weight(Filter filter, double a, double distance) {
  const double x = std::abs(distance);
  if (filter == Filter::linear) return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

// For each position in the result: the weights of `taps` neighbours, and the first of those.
template <class T>
class Weights {
 public:
  Weights(Context& ctx, const Axis& axis, Filter filter, const ResizeOptions& options)
      : narrowing_(options.antialias ? std::min(axis.scale, 1.0) : 1),
        reach_(static_cast<int64_t>(std::ceil((filter == Filter::linear ? 1 : 2) / narrowing_))),
        taps_(min_dim(2 * reach_, axis.input)),
        firsts_(ctx.filled<int64_t>({axis.output}, 0)),
        weights_(ctx.filled<T>({axis.output, taps_}, 0)) {
    for (int64_t i = 0; i < axis.output; ++i) {
      if (!axis.is_outside(i, options.grid)) set(i, axis, filter, options);
    }
  }

  int64_t count() const { return firsts_.size(); }
  int64_t taps() const { return taps_; }
  int64_t first(int64_t i) const { return firsts_[i]; }
  const T* of(int64_t i) const { return weights_.data() + i * taps_; }

 private:
  void set(int64_t i, const Axis& axis, Filter filter, const ResizeOptions& options) {
    const auto center = axis.source<double>(i, options.grid);
    const int64_t begin = static_cast<int64_t>(std::floor(center)) - reach_ + 1;
    firsts_[i] = std::clamp<int64_t>(begin, 0, axis.input - taps_);
    T* weights = weights_.data() + i * taps_;
    double total = 0;
    for (int64_t tap = begin; tap < begin + 2 * reach_; ++tap) {
      const int64_t inside = std::clamp<int64_t>(tap, 0, axis.input - 1);
      if (options.exclude_outside && inside != tap) continue;
      const double distance = (static_cast<double>(tap) - center) * narrowing_;
      const double weight = filter_weight(filter, options.cubic_a, distance);
      weights[inside - firsts_[i]] += static_cast<T>(weight);
      total += weight;
    }
    for (int64_t k = 0; total != 0 && k < taps_; ++k) {
      weights[k] = static_cast<T>(weights[k] / total);
    }
  }

  double narrowing_;
  int64_t reach_;
  int64_t taps_;
  Tensor<int64_t> firsts_;
  Tensor<T> weights_;
};

// In both of these, a `Taps` of zero stands for any number.
template <int64_t Taps, class T>
void blend_elements(const T* x, const Weights<T>& weights, T* y) {
  const int64_t taps = Taps > 0 ? Taps : weights.taps();
  for (int64_t i = 0; i < weights.count(); ++i) {
    const T* factors = weights.of(i);
    y[i] = std::inner_product(factors, factors + taps, x + weights.first(i), T{0});
  }
}

template <int64_t Taps, class T>
void blend_rows(const T* x, int64_t length, const T* factors, int64_t taps, T* y) {
  simd::sweep<T>(0, length, [=](auto at) {
    simd::Vector<T> sum = at.load(x) * factors[0];
    for (int64_t k = 1; k < (Taps > 0 ? Taps : taps); ++k) {
      sum = simd::multiply_add(at.load(x + k * length), factors[k], sum);
    }
    at.store(y, sum);
  });
}

template <int64_t Taps, class T>
void blend(Context& ctx, const T* x, const Lines& lines, const Weights<T>& weights, T* y) {
  const int64_t count = weights.count();
  const auto taps = static_cast<double>(weights.taps());
  if (lines.inner == 1) {
    const double cost = 0.5 * taps * static_cast<double>(count);
    return ctx.parallel_for(lines.outer, cost, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        blend_elements<Taps>(x + line * lines.length, weights, y + line * count);
      }
    });
  }
  const double cost = 3 + 0.1 * taps * static_cast<double>(lines.inner);
  ctx.parallel_for(lines.outer * count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t first = row / count * lines.length + weights.first(row % count);
      blend_rows<Taps>(x + first * lines.inner, lines.inner, weights.of(row % count),
                       weights.taps(), y + row * lines.inner);
    }
  });
}

template <class T>
Tensor<T> resize_axis(Context& ctx, const View<T>& x, int axis, const Weights<T>& weights) {
  Shape shape = x.shape();
  shape[axis] = weights.count();
  Tensor<T> result = ctx.allocate<T>(shape);
  const auto pass = weights.taps() == 2 ? blend<2, T> : blend<0, T>;
  pass(ctx, x.data(), Lines::along(x.shape(), axis), weights, result.data());
  return result;
}

template <class T>
void fill_outside(const Tensor<T>& y, const Axes& axes, const ResizeOptions& options) {
  for (int axis = 0; axis < y.rank(); ++axis) {
    const Lines lines = Lines::along(y.shape(), axis);
    for (int64_t i = 0; i < lines.length; ++i) {
      if (!axes.each[axis].is_outside(i, options.grid)) continue;
      for (int64_t outer = 0; outer < lines.outer; ++outer) {
        std::fill_n(&y[(outer * lines.length + i) * lines.inner], lines.inner, options.outside);
      }
    }
  }
}

}  // namespace

template <class T>
View<T> interpolate(Context& ctx, View<T> x, Filter filter, const ResizeOptions& options) {
  const Axes axes(x.shape(), options);
  if (axes.shape.product() == 0) return ctx.allocate<T>(axes.shape);
  const auto pass = [&](int i, bool shrinking) {
    const Axis& axis = axes.each[i];
    if (!axis.changes() || (axis.output < axis.input) != shrinking) return;
    x = resize_axis(ctx, x, i, Weights<T>(ctx, axis, filter, options));
  };
  // A pass along an inner axis is the slowest, so it comes when the tensor is smallest.
  for (int i = 0; i < axes.shape.size(); ++i) {
    pass(i, true);
  }
  for (int i = axes.shape.size() - 1; i >= 0; --i) {
    pass(i, false);
  }
  if (options.grid != ResizeGrid::tf_crop_and_resize) return x;
  Tensor<T> result = ctx.own(std::move(x));
  fill_outside(result, axes, options);
  return result;
}

template View<float> interpolate(Context&, View<float>, Filter, const ResizeOptions&);
template View<double> interpolate(Context&, View<double>, Filter, const ResizeOptions&);

}  // namespace onnxconv::resizing
