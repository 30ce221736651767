#include "onnxconv/kernels/softmax.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "onnxconv/kernels/turned_lines.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

using simd::Vector;

template <class T>
constexpr T minus_infinity = -std::numeric_limits<T>::infinity();

// Each pass over a row ends in a slow sum across lanes. Taking several rows through one pass before
// the next lets the processor overlap those.
constexpr int64_t rows_at_once = 8;

// The logarithm of `sum`, which is that of the powers of `shifted`. If the one power of 1 is most
// of it, then it has rounded away the digits of the others.
template <class T>
T log_of_sum(T sum, const T* shifted, int64_t length) {
  if (!(sum < T{1.0625})) return std::log(sum);
  return std::log1p(simd::sum_over<T>(length, [&](auto at) {
    const Vector<T> x = at.load(shifted, minus_infinity<T>);
    return simd::select(x < T{0}, simd::quick_exp(x), T{0});
  }));
}

template <bool Logarithm, class T>
[[gnu::flatten]] void normalize_rows(const T* input, T* output, int64_t rows, int64_t length) {
  std::array<T, rows_at_once> largest;
  for (int64_t row = 0; row < rows; ++row) {
    const auto read = [&](auto at) { return at.load(input + row * length, minus_infinity<T>); };
    const auto larger = [](Vector<T> a, Vector<T> b) -> Vector<T> { return simd::max(a, b); };
    largest[row] = simd::max_of_lanes(simd::fold<T>(0, length, minus_infinity<T>, read, larger));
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
    const Vector<T> term = Logarithm ? log_of_sum(sums[row], output, length) : 1 / sums[row];
    simd::sweep<T>(0, length, [&](auto at) {
      at.store(output, Logarithm ? at.load(output) - term : at.load(output) * term);
    });
  }
}

// Normalizes the columns at one step of a matrix's rows, each in a lane of its own.
template <bool Logarithm, class T, class Step>
void normalize_columns(const T* input, T* output, Step at, const Lines& lines) {
  const int64_t end = lines.length * lines.inner;
  Vector<T> largest = minus_infinity<T>;
  for (int64_t i = 0; i < end; i += lines.inner) {
    largest = simd::max(largest, at.load(input + i));
  }
  Vector<T> sum = T{0};
  // The logarithm leaves one power of 1 out of its sum, which would round away the others' digits.
  Vector<T> ties = T{-1};
  for (int64_t i = 0; i < end; i += lines.inner) {
    const Vector<T> shifted = at.load(input + i) - largest;
    const Vector<T> power = simd::quick_exp(shifted);
    at.store(output + i, Logarithm ? shifted : power);
    if constexpr (Logarithm) ties = ties + simd::select(shifted == T{0}, Vector<T>(T{1}), T{0});
    sum = sum + (Logarithm ? simd::select(shifted == T{0}, Vector<T>(T{0}), power) : power);
  }
  const Vector<T> term = Logarithm ? simd::log1p(sum + ties) : T{1} / sum;
  for (int64_t i = 0; i < end; i += lines.inner) {
    at.store(output + i, Logarithm ? at.load(output + i) - term : at.load(output + i) * term);
  }
}

template <bool Logarithm, class T>
void along_rows(Context& ctx, const T* input, T* output, const Lines& lines) {
  const int64_t length = lines.length;
  const int64_t group = std::clamp(2048 / length, int64_t{1}, rows_at_once);
  ctx.parallel_for(lines.outer, 5 + 0.15 * static_cast<double>(length),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t row = begin; row < end; row += group) {
                       normalize_rows<Logarithm>(input + row * length, output + row * length,
                                                 std::min(group, end - row), length);
                     }
                   });
}

template <bool Logarithm, class T>
void along_columns(Context& ctx, const T* input, T* output, const Lines& lines) {
  constexpr int64_t strip = 64;
  const int64_t strips = ceil_div(lines.inner, strip);
  const double cost = 0.2 * static_cast<double>(strip * lines.length);
  ctx.parallel_for(lines.outer * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t matrix = i / strips * lines.length * lines.inner;
      const int64_t first = i % strips * strip;
      simd::sweep<T>(first, std::min(first + strip, lines.inner), [&](auto at) {
        normalize_columns<Logarithm>(input + matrix, output + matrix, at, lines);
      });
    }
  });
}

template <bool Logarithm, class T>
Tensor<T> normalize_lines(Context& ctx, const View<T>& input, const Lines& lines) {
  Tensor<T> result = ctx.reuse(input);
  if (lines.inner == 1) {
    along_rows<Logarithm>(ctx, input.data(), result.data(), lines);
  } else {
    along_columns<Logarithm>(ctx, input.data(), result.data(), lines);
  }
  return result;
}

template <bool Logarithm, class T>
Tensor<T> normalize_lines(Context& ctx, const View<T>& input, const SoftmaxOptions& options) {
  const Lines lines = options.lines_of(input.shape());
  if (input.size() == 0) return ctx.reuse(input);
  const TurnedLines<T> turned(ctx, input, lines, 3 * simd::width<T> / 2, simd::width<T> / 2 + 1);
  if (!turned.elements.present()) return normalize_lines<Logarithm>(ctx, input, lines);
  View<T> result = normalize_lines<Logarithm>(ctx, turned.elements, turned.lines);
  return ctx.writable(TurnedLines<T>::restore(ctx, std::move(result), input.shape()));
}

}  // namespace

template <class T>
Tensor<T> softmax(Context& ctx, View<T> input, const SoftmaxOptions& options) {
  return normalize_lines<false>(ctx, input, options);
}

template <class T>
Tensor<T> log_softmax(Context& ctx, View<T> input, const SoftmaxOptions& options) {
  return normalize_lines<true>(ctx, input, options);
}

template <class T>
void softmax_row(T* row, int64_t count) {
  normalize_rows<false>(row, row, 1, count);
}

template Tensor<float> softmax(Context&, View<float>, const SoftmaxOptions&);
template Tensor<double> softmax(Context&, View<double>, const SoftmaxOptions&);
template Tensor<float> log_softmax(Context&, View<float>, const SoftmaxOptions&);
template Tensor<double> log_softmax(Context&, View<double>, const SoftmaxOptions&);
template void softmax_row(float*, int64_t);
template void softmax_row(double*, int64_t);

}  // namespace onnxconv
