// Interpolation is separable, so each axis that changes takes one pass over the tensor. Two
// neighbouring axes that grow, as an image's do, share a pass.
#include "onnxconv/kernels/resize_smooth.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "onnxconv/runtime/lines.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::resizing {
namespace {

double filter_weight(Filter filter, double a, double distance) {
  const double x = std::abs(distance);
  if (filter == Filter::linear) return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

// The weight of a neighbour that only fills up a window, and whose NaN must not spread.
template <class T>
bool is_filler(T weight) {
  return weight == 0 && std::signbit(weight);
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
        weights_(ctx.filled<T>({axis.output, taps_}, -T{0})) {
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
      if (options.antialias && weight == 0) continue;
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

// Writes the weighted sum of `taps` successive rows. A `Taps` other than zero is their number.
template <int64_t Taps, class T>
void blend_rows(const T* x, int64_t length, const T* factors, int64_t taps, T* y) {
  if (Taps > 0) taps = Taps;
  const auto counts = [=](int64_t k) { return Taps > 0 || !is_filler(factors[k]); };
  if (length == 1) {
    T sum = counts(0) ? *x * *factors : 0;
    for (int64_t k = 1; k < taps; ++k) {
      if (counts(k)) sum += x[k] * factors[k];
    }
    *y = sum;
    return;
  }
  simd::sweep<T>(0, length, [=](auto at) {
    simd::Vector<T> sum = counts(0) ? at.load(x) * factors[0] : simd::Vector<T>(T{0});
    for (int64_t k = 1; k < taps; ++k) {
      if (counts(k)) sum = simd::multiply_add(at.load(x + k * length), factors[k], sum);
    }
    at.store(y, sum);
  });
}

// Resizes [length, inner], for the positions in the result from `begin` to `end`.
template <int64_t Taps, class T>
[[gnu::flatten]] void blend_with(const T* x, int64_t inner, const Weights<T>& weights,
                                 int64_t begin, int64_t end, T* y) {
  const int64_t taps = weights.taps();
  if (inner == 1) {
    for (int64_t i = begin; i < end; ++i) {
      blend_rows<Taps>(x + weights.first(i), 1, weights.of(i), taps, y + i);
    }
    return;
  }
  for (int64_t i = begin; i < end; ++i) {
    blend_rows<Taps>(x + weights.first(i) * inner, inner, weights.of(i), taps, y + i * inner);
  }
}

template <class T>
void blend_taps(const T* x, int64_t inner, const Weights<T>& weights, int64_t begin, int64_t end,
                T* y) {
  (weights.taps() == 2 ? blend_with<2, T> : blend_with<0, T>)(x, inner, weights, begin, end, y);
}

template <class T>
Tensor<T> resize_axis(Context& ctx, const View<T>& x, int axis, const Weights<T>& weights) {
  const Lines lines = Lines::along(x.shape(), axis);
  const int64_t count = weights.count();
  Shape shape = x.shape();
  shape[axis] = count;
  Tensor<T> result = ctx.allocate<T>(shape);
  const double cost = static_cast<double>(weights.taps()) * (0.5 + 0.1 * lines.inner);
  ctx.parallel_for(lines.outer * count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin / count; outer * count < end; ++outer) {
      blend_taps(x.data() + outer * lines.length * lines.inner, lines.inner, weights,
                 max_dim(begin - outer * count, 0), min_dim(end - outer * count, count),
                 result.data() + outer * count * lines.inner);
    }
  });
  return result;
}

// The most taps along the outer axis of a shared pass.
constexpr int64_t ring_size = 4;

// Resizes `axis` and the next. The rows that a result needs stay in a ring, already resized.
template <class T>
Tensor<T> resize_plane(Context& ctx, const View<T>& x, int axis, const Weights<T>& down,
                       const Weights<T>& across) {
  const Lines lines = Lines::along(x.shape(), axis);
  const int64_t inner = x.shape().product(axis + 2);
  const int64_t width = across.count() * inner;
  const int64_t taps = down.taps();
  Shape shape = x.shape();
  shape[axis] = down.count();
  shape[axis + 1] = across.count();
  Tensor<T> result = ctx.allocate<T>(shape);
  const Tensor<T> rings = ctx.allocate<T>({ctx.threads(), taps, width});
  const double cost = 20 + 0.3 * static_cast<double>(width);
  ctx.parallel_for(result.size() / width, cost, [&](int64_t begin, int64_t end, int thread) {
    T* ring = rings.data() + thread * taps * width;
    std::array<int64_t, ring_size> held;
    held.fill(-1);
    std::array<T, ring_size> factors{};
    for (int64_t row = begin; row < end; ++row) {
      const int64_t i = row % down.count();
      const int64_t first = row / down.count() * lines.length + down.first(i);
      for (int64_t k = 0, slot = first % taps; k < taps;
           ++k, slot = slot + 1 < taps ? slot + 1 : 0) {
        factors[slot] = down.of(i)[k];
        if (std::exchange(held[slot], first + k) == first + k) continue;
        blend_taps(&x[(first + k) * lines.inner], inner, across, 0, across.count(),
                   ring + slot * width);
      }
      const auto blend_ring = taps == 2 ? blend_rows<2, T> : blend_rows<0, T>;
      blend_ring(ring, width, factors.data(), taps, result.data() + row * width);
    }
  });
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
  const auto weights = [&](int i) { return Weights<T>(ctx, axes.each[i], filter, options); };
  // A pass along an inner axis is the slowest, so it comes when the tensor is smallest.
  for (int i = 0; i < axes.shape.size(); ++i) {
    if (axes.each[i].changes() && axes.each[i].scale < 1) x = resize_axis(ctx, x, i, weights(i));
  }
  // Without shrinking there is no antialiasing, so the taps fit the ring.
  const auto grows = [&](int i) {
    return i >= 0 && axes.each[i].changes() && axes.each[i].scale >= 1;
  };
  for (int i = axes.shape.size() - 1; i >= 0; --i) {
    if (grows(i) && grows(i - 1)) {
      x = resize_plane(ctx, x, i - 1, weights(i - 1), weights(i));
      --i;
    } else if (grows(i)) {
      x = resize_axis(ctx, x, i, weights(i));
    }
  }
  if (options.grid != ResizeGrid::tf_crop_and_resize) return x;
  Tensor<T> result = ctx.writable(std::move(x));
  fill_outside(result, axes, options);
  return result;
}

template View<float> interpolate(Context&, View<float>, Filter, const ResizeOptions&);
template View<double> interpolate(Context&, View<double>, Filter, const ResizeOptions&);

}  // namespace onnxconv::resizing
