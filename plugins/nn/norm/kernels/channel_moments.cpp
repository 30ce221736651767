#include "onnxconv/kernels/channel_moments.hpp"

#include <array>

#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::channel_norm {
namespace {

// Deviations are taken from the mean, in a second pass over a block that is still in the cache.
template <class T>
Moments measure_run(const T* x, int64_t count) {
  const T mean = simd::sum_over<T>(count, [&](auto at) { return at.load(x); }) / count;
  const T squares = simd::sum_over<T>(count, [&](auto at) {
    const auto deviation = at.load(x, mean) - mean;
    return deviation * deviation;
  });
  return {static_cast<double>(count), mean, squares};
}

template <class T>
void measure_columns(const T* x, int64_t rows, int64_t columns, Moments* moments) {
  simd::sweep<T>(0, columns, [&](auto at) {
    simd::Vector<T> sum = T{0};
    for (int64_t row = 0; row < rows; ++row) {
      sum = sum + at.load(x + row * columns);
    }
    const simd::Vector<T> mean = sum / static_cast<T>(rows);
    simd::Vector<T> square_sum = T{0};
    for (int64_t row = 0; row < rows; ++row) {
      const simd::Vector<T> deviation = at.load(x + row * columns) - mean;
      square_sum = square_sum + deviation * deviation;
    }
    std::array<T, simd::width<T>> means;
    std::array<T, simd::width<T>> squares;
    simd::WholeStep{0}.store(means.data(), mean);
    simd::WholeStep{0}.store(squares.data(), square_sum);
    for (int64_t i = 0; i < min_dim(simd::width<T>, columns - at.offset); ++i) {
      moments[at.offset + i] = {static_cast<double>(rows), means[i], squares[i]};
    }
  });
}

template <class T>
void rescale_run(const T* x, int64_t count, T mean, T factor, T bias, T* y) {
  simd::sweep<T>(0, count, [=](auto at) { at.store(y, (at.load(x) - mean) * factor + bias); });
}

template <class T>
void rescale_row(const T* x, int64_t count, const T* mean, const T* factor, const T* bias, T* y) {
  simd::sweep<T>(0, count, [=](auto at) {
    at.store(y, (at.load(x) - at.load(mean)) * at.load(factor) + at.load(bias));
  });
}

}  // namespace

template <class T>
Tensor<Moments> measure(Context& ctx, const T* x, const Lines& lines) {
  const int64_t longest = lines.inner == 1 ? 4096 : 128;
  const int64_t blocks = ceil_div(lines.length, longest);
  const Tensor<Moments> parts = ctx.allocate<Moments>({lines.outer, blocks, lines.inner});
  const double cost = 0.15 * static_cast<double>(min_dim(longest, lines.length) * lines.inner);
  ctx.parallel_for(lines.outer * blocks, cost, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block % blocks * longest;
      const int64_t length = min_dim(longest, lines.length - first);
      const T* start = x + (block / blocks * lines.length + first) * lines.inner;
      if (lines.inner == 1) {
        parts[block] = measure_run(start, length);
      } else {
        measure_columns(start, length, lines.inner, parts.data() + block * lines.inner);
      }
    }
  });
  Tensor<Moments> result = ctx.filled<Moments>({lines.count()}, {});
  for (int64_t block = 0; block < lines.outer * blocks; ++block) {
    Moments* totals = result.data() + block / blocks * lines.inner;
    for (int64_t i = 0; i < lines.inner; ++i) {
      totals[i].add(parts[block * lines.inner + i]);
    }
  }
  return result;
}

template <class T>
View<T> rescale(Context& ctx, View<T> x, const Lines& lines, const Rescaling<T>& rescaling) {
  Tensor<T> result = ctx.reuse(x);
  if (result.size() == 0) return result;
  const int64_t size = lines.inner == 1 ? lines.length : lines.inner;
  const double cost = 3 + 0.1 * static_cast<double>(size);
  ctx.parallel_for(x.size() / size, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* from = x.data() + row * size;
      T* to = result.data() + row * size;
      if (lines.inner == 1) {
        rescale_run(from, size, rescaling.mean[row], rescaling.factor[row], rescaling.bias[row],
                    to);
      } else {
        const int64_t i = row / lines.length * size;
        rescale_row(from, size, &rescaling.mean[i], &rescaling.factor[i], &rescaling.bias[i], to);
      }
    }
  });
  return result;
}

template Tensor<Moments> measure(Context&, const float*, const Lines&);
template Tensor<Moments> measure(Context&, const double*, const Lines&);
template View<float> rescale(Context&, View<float>, const Lines&, const Rescaling<float>&);
template View<double> rescale(Context&, View<double>, const Lines&, const Rescaling<double>&);

}  // namespace onnxconv::channel_norm
