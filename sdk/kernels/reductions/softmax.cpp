#include "onnxconv/kernels/softmax.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

using simd::Vector;

template <class T>
constexpr T minus_infinity = -std::numeric_limits<T>::infinity();

// A tensor as [outer, length, inner], where `length` is the axis to work along.
struct Extents {
  int64_t outer;
  int64_t length;
  int64_t inner;
};

Extents split_at_axis(const Shape& shape, const SoftmaxOptions& options) {
  const int first = normalize_axis(options.axis, shape.size());
  const int last = options.flatten ? shape.size() : first + 1;
  return {shape.product(0, first), shape.product(first, last), shape.product(last)};
}

// Each pass over a row ends in a slow sum across lanes. Taking several rows through one pass before
// the next lets the processor overlap those.
constexpr int64_t rows_at_once = 8;

template <bool Logarithm, class T>
[[gnu::flatten]] void normalize_rows(const T* input, T* output, int64_t rows, int64_t length) {
  std::array<T, rows_at_once> largest;
  for (int64_t row = 0; row < rows; ++row) {
    Vector<T> peak = minus_infinity<T>;
    simd::sweep<T>(0, length, [&](auto at) {
      peak = simd::max(peak, at.load(input + row * length, minus_infinity<T>));
    });
    largest[row] = simd::max_of_lanes(peak);
  }
  std::array<T, rows_at_once> sums;
  for (int64_t row = 0; row < rows; ++row) {
    sums[row] = simd::sum_over<T>(length, [&](auto at) {
      const Vector<T> shifted = at.load(input + row * length, minus_infinity<T>) - largest[row];
      const Vector<T> power = simd::quick_exp(shifted);
      at.store(output + row * length, Logarithm ? shifted : power);
      return power;
    });
  }
  for (int64_t row = 0; row < rows; ++row, output += length) {
    const Vector<T> term = Logarithm ? std::log(sums[row]) : 1 / sums[row];
    simd::sweep<T>(0, length, [&](auto at) {
      at.store(output, Logarithm ? at.load(output) - term : at.load(output) * term);
    });
  }
}

// Normalizes the columns at one step of a matrix's rows, each in a lane of its own.
template <bool Logarithm, class T, class Step>
void normalize_columns(const T* input, T* output, Step at, const Extents& extents) {
  const int64_t end = extents.length * extents.inner;
  Vector<T> largest = minus_infinity<T>;
  for (int64_t i = 0; i < end; i += extents.inner) {
    largest = simd::max(largest, at.load(input + i));
  }
  Vector<T> sum = T{0};
  for (int64_t i = 0; i < end; i += extents.inner) {
    const Vector<T> shifted = at.load(input + i) - largest;
    const Vector<T> power = simd::quick_exp(shifted);
    at.store(output + i, Logarithm ? shifted : power);
    sum = sum + power;
  }
  const Vector<T> term = Logarithm ? simd::log(sum) : T{1} / sum;
  for (int64_t i = 0; i < end; i += extents.inner) {
    at.store(output + i, Logarithm ? at.load(output + i) - term : at.load(output + i) * term);
  }
}

template <bool Logarithm, class T>
void along_rows(Context& ctx, const T* input, T* output, const Extents& extents) {
  const int64_t length = extents.length;
  const int64_t group = std::clamp(2048 / length, int64_t{1}, rows_at_once);
  ctx.parallel_for(extents.outer, 5 + 0.15 * static_cast<double>(length),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t row = begin; row < end; row += group) {
                       normalize_rows<Logarithm>(input + row * length, output + row * length,
                                                 std::min(group, end - row), length);
                     }
                   });
}

template <bool Logarithm, class T>
void along_columns(Context& ctx, const T* input, T* output, const Extents& extents) {
  constexpr int64_t strip = 64;
  const int64_t strips = ceil_div(extents.inner, strip);
  const double cost = 0.2 * static_cast<double>(strip * extents.length);
  ctx.parallel_for(extents.outer * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t matrix = i / strips * extents.length * extents.inner;
      const int64_t first = i % strips * strip;
      simd::sweep<T>(first, std::min(first + strip, extents.inner), [&](auto at) {
        normalize_columns<Logarithm>(input + matrix, output + matrix, at, extents);
      });
    }
  });
}

template <bool Logarithm, class T>
Tensor<T> normalize(Context& ctx, const View<T>& input, const SoftmaxOptions& options) {
  const Extents extents = split_at_axis(input.shape(), options);
  Tensor<T> result = ctx.reuse(input);
  if (result.size() == 0) return result;
  if (extents.inner == 1) {
    along_rows<Logarithm>(ctx, input.data(), result.data(), extents);
  } else {
    along_columns<Logarithm>(ctx, input.data(), result.data(), extents);
  }
  return result;
}

}  // namespace

template <class T>
Tensor<T> softmax(Context& ctx, View<T> input, const SoftmaxOptions& options) {
  return normalize<false>(ctx, input, options);
}

template <class T>
Tensor<T> log_softmax(Context& ctx, View<T> input, const SoftmaxOptions& options) {
  return normalize<true>(ctx, input, options);
}

template <class T>
Tensor<T> hardmax(Context& ctx, View<T> input, const SoftmaxOptions& options) {
  const auto [outer, length, inner] = split_at_axis(input.shape(), options);
  Tensor<T> result = ctx.filled<T>(input.shape(), 0);
  if (result.size() == 0) return result;
  for (int64_t line = 0; line < outer * inner; ++line) {
    const int64_t first = line / inner * length * inner + line % inner;
    int64_t best = first;
    // As in NumPy, the first NaN counts as the largest.
    for (int64_t i = first; i < first + length * inner && !std::isnan(input[best]); i += inner) {
      if (!(input[i] <= input[best])) best = i;
    }
    result[best] = 1;
  }
  return result;
}

template <class T>
void softmax_row(T* row, int64_t count) {
  normalize_rows<false>(row, row, 1, count);
}

template Tensor<float> softmax(Context&, View<float>, const SoftmaxOptions&);
template Tensor<double> softmax(Context&, View<double>, const SoftmaxOptions&);
template Tensor<float> log_softmax(Context&, View<float>, const SoftmaxOptions&);
template Tensor<double> log_softmax(Context&, View<double>, const SoftmaxOptions&);
template Tensor<float> hardmax(Context&, View<float>, const SoftmaxOptions&);
template Tensor<double> hardmax(Context&, View<double>, const SoftmaxOptions&);
template void softmax_row(float*, int64_t);
template void softmax_row(double*, int64_t);

}  // namespace onnxconv
