#include "onnxconv/kernels/layer_norm.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "onnxconv/runtime/strided.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

using simd::Vector;

// A scale or a bias with one element for each of a row's. The stride is 0 if all rows share it.
template <class T>
struct Coefficients {
  View<T> values = {};
  int64_t stride = 0;

  const T* row(int64_t index) const { return values.data() + index * stride; }
};

template <class T>
Coefficients<T> spread(Context& ctx, const View<T>& values, const Shape& shape, int axis) {
  if (!values.present()) return {};
  const Shape strides = broadcast_strides(values.shape(), shape);
  const int64_t length = shape.product(axis);
  if (values.shape().product(0, values.rank() - (shape.size() - axis)) != 1) {
    return {copy_strided(ctx, values.data(), shape, strides), length};
  }
  if (values.size() == length) return {values};
  return {copy_strided(ctx, values.data(), shape.slice(axis, shape.size()),
                       strides.slice(axis, shape.size()))};
}

// Each pass over a row is one long chain of additions. Taking several rows through one pass before
// the next lets the processor overlap those.
constexpr int64_t norms_at_once = 8;

template <class T>
struct Normalization {
  int64_t length;
  Coefficients<T> scale;
  Coefficients<T> bias;
  T epsilon;
  bool centered;

  T mean(const T* from) const {
    if (!centered) return 0;
    return simd::sum_over<T>(length, [&](auto at) { return at.load(from); }) /
           static_cast<T>(length);
  }

  T inverse_deviation(const T* from, T mean) const {
    const auto square = [](Vector<T> x) -> Vector<T> { return x * x; };
    const T squares =
        centered
            ? simd::sum_over<T>(length, [=](auto at) { return square(at.load(from, mean) - mean); })
            : simd::sum_over<T>(length, [=](auto at) { return square(at.load(from)); });
    return 1 / std::sqrt(squares / static_cast<T>(length) + epsilon);
  }

  void write(int64_t row, const T* from, T mean, T factor, T* to) const {
    const T* gains = scale.row(row);
    const T* offsets = bias.row(row);
    const auto write_with = [=, count = length](auto finish) {
      simd::sweep<T>(0, count,
                     [=](auto at) { at.store(to, finish((at.load(from) - mean) * factor, at)); });
    };
    if (gains != nullptr && offsets != nullptr) {
      write_with([=](Vector<T> x, auto at) {
        return simd::multiply_add(x, at.load(gains), at.load(offsets));
      });
    } else if (gains != nullptr) {
      write_with([=](Vector<T> x, auto at) { return x * at.load(gains); });
    } else {
      write_with(
          [=](Vector<T> x, auto at) { return offsets != nullptr ? x + at.load(offsets) : x; });
    }
  }

  [[gnu::flatten]] void run(int64_t first, int64_t rows, const T* from, T* to, T* means,
                            T* factors) const {
    for (int64_t i = 0; i < rows; ++i) {
      means[i] = mean(from + i * length);
    }
    for (int64_t i = 0; i < rows; ++i) {
      factors[i] = inverse_deviation(from + i * length, means[i]);
    }
    for (int64_t i = 0; i < rows; ++i) {
      write(first + i, from + i * length, means[i], factors[i], to + i * length);
    }
  }
};

// Also stores each row's statistics, if `means` and `factors` are given.
template <class T, class Real>
Tensor<T> normalize_layer(Context& ctx, const View<T>& input, const View<Real>& scale,
                          const View<Real>& bias, const LayerNormOptions& options, bool centered,
                          Real* means = nullptr, Real* factors = nullptr) {
  const int axis = normalize_axis(options.axis, input.rank());
  const int64_t length = input.shape().product(axis);
  Tensor<T> result = ctx.reuse(input);
  if (result.size() == 0 && means == nullptr) return result;
  const Normalization<Real> normalization{length, spread(ctx, scale, input.shape(), axis),
                                          spread(ctx, bias, input.shape(), axis),
                                          static_cast<Real>(options.epsilon), centered};
  const int64_t group = std::clamp(4096 / (length + 1), int64_t{1}, norms_at_once);
  const double cost = 10 + 0.1 * static_cast<double>(length);
  // Narrower floats are widened a few rows at a time.
  Tensor<Real> scratch;
  if (is_16_bit_float<T>) scratch = ctx.allocate<Real>({ctx.threads(), group, length});
  const auto normalize_layer = [&](int64_t begin, int64_t end, int thread) {
    std::array<Real, norms_at_once> own_means;
    std::array<Real, norms_at_once> own_factors;
    for (int64_t row = begin; row < end; row += group) {
      const int64_t rows = std::min(group, end - row);
      const auto run = [&](const Real* from, Real* to) {
        normalization.run(row, rows, from, to, means != nullptr ? means + row : own_means.data(),
                          factors != nullptr ? factors + row : own_factors.data());
      };
      if constexpr (is_16_bit_float<T>) {
        Real* const wide = scratch.data() + thread * group * length;
        convert_run(input.data() + row * length, wide, rows * length);
        run(wide, wide);
        convert_run(wide, result.data() + row * length, rows * length);
      } else {
        run(input.data() + row * length, result.data() + row * length);
      }
    }
  };
  ctx.parallel_for(input.shape().product(0, axis), cost, normalize_layer);
  return result;
}

}  // namespace

template <class T>
Tensor<T> layer_norm(Context& ctx, View<T> input, View<Compute<T>> scale, View<Compute<T>> bias,
                     const LayerNormOptions& options) {
  return normalize_layer(ctx, input, scale, bias, options, /*centered=*/true);
}

template <class T>
std::tuple<Tensor<T>, Tensor<T>, Tensor<T>> layer_norm_with_statistics(
    Context& ctx, View<T> input, std::type_identity_t<View<T>> scale,
    std::type_identity_t<View<T>> bias, const LayerNormOptions& options) {
  Shape shape = input.shape();
  std::fill(shape.begin() + normalize_axis(options.axis, input.rank()), shape.end(), 1);
  Tensor<T> means = ctx.allocate<T>(shape);
  Tensor<T> factors = ctx.allocate<T>(shape);
  Tensor<T> result = normalize_layer(ctx, input, scale, bias, options, /*centered=*/true,
                                     means.data(), factors.data());
  return {result, means, factors};
}

template <class T>
Tensor<T> rms_norm(Context& ctx, View<T> input, View<Compute<T>> scale,
                   const LayerNormOptions& options) {
  return normalize_layer(ctx, input, scale, {}, options, /*centered=*/false);
}

template Tensor<float> layer_norm(Context&, View<float>, View<float>, View<float>,
                                  const LayerNormOptions&);
template Tensor<double> layer_norm(Context&, View<double>, View<double>, View<double>,
                                   const LayerNormOptions&);
template std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> layer_norm_with_statistics(
    Context&, View<float>, View<float>, View<float>, const LayerNormOptions&);
template std::tuple<Tensor<double>, Tensor<double>, Tensor<double>> layer_norm_with_statistics(
    Context&, View<double>, View<double>, View<double>, const LayerNormOptions&);
template Tensor<Float16> layer_norm(Context&, View<Float16>, View<float>, View<float>,
                                    const LayerNormOptions&);
template Tensor<BFloat16> layer_norm(Context&, View<BFloat16>, View<float>, View<float>,
                                     const LayerNormOptions&);
template Tensor<Float16> rms_norm(Context&, View<Float16>, View<float>, const LayerNormOptions&);
template Tensor<BFloat16> rms_norm(Context&, View<BFloat16>, View<float>, const LayerNormOptions&);
template Tensor<float> rms_norm(Context&, View<float>, View<float>, const LayerNormOptions&);
template Tensor<double> rms_norm(Context&, View<double>, View<double>, const LayerNormOptions&);

}  // namespace onnxconv
