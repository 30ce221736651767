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
constexpr int64_t rows_at_once = 8;

template <class T>
struct Normalization {
  const T* input;
  T* output;
  int64_t length;
  Coefficients<T> scale;
  Coefficients<T> bias;
  T epsilon;
  bool centered;

  T mean(int64_t row) const {
    if (!centered) return 0;
    const T* from = input + row * length;
    return simd::sum_over<T>(length, [&](auto at) { return at.load(from); }) /
           static_cast<T>(length);
  }

  T inverse_deviation(int64_t row, T mean) const {
    const T* from = input + row * length;
    const T squares = simd::sum_over<T>(length, [&](auto at) {
      const Vector<T> deviation = at.load(from, mean) - mean;
      return deviation * deviation;
    });
    return 1 / std::sqrt(squares / static_cast<T>(length) + epsilon);
  }

  void write(int64_t row, T mean, T factor) const {
    const T* from = input + row * length;
    const T* gains = scale.row(row);
    const T* offsets = bias.row(row);
    T* to = output + row * length;
    simd::sweep<T>(0, length, [&](auto at) {
      Vector<T> value = (at.load(from) - mean) * factor;
      if (gains != nullptr && offsets != nullptr) {
        value = simd::multiply_add(value, at.load(gains), at.load(offsets));
      } else if (gains != nullptr) {
        value = value * at.load(gains);
      } else if (offsets != nullptr) {
        value = value + at.load(offsets);
      }
      at.store(to, value);
    });
  }

  [[gnu::flatten]] void run(int64_t first, int64_t rows, T* means, T* factors) const {
    for (int64_t i = 0; i < rows; ++i) {
      means[i] = mean(first + i);
    }
    for (int64_t i = 0; i < rows; ++i) {
      factors[i] = inverse_deviation(first + i, means[i]);
    }
    for (int64_t i = 0; i < rows; ++i) {
      write(first + i, means[i], factors[i]);
    }
  }
};

// Also stores each row's statistics, if `means` and `factors` are given.
template <class T>
Tensor<T> normalize(Context& ctx, const View<T>& input, const View<T>& scale, const View<T>& bias,
                    const LayerNormOptions& options, bool centered, T* means = nullptr,
                    T* factors = nullptr) {
  const int axis = normalize_axis(options.axis, input.rank());
  const int64_t length = input.shape().product(axis);
  Tensor<T> result = ctx.reuse(input);
  if (result.size() == 0 && means == nullptr) return result;
  const Normalization<T> normalization{input.data(),
                                       result.data(),
                                       length,
                                       spread(ctx, scale, input.shape(), axis),
                                       spread(ctx, bias, input.shape(), axis),
                                       static_cast<T>(options.epsilon),
                                       centered};
  const int64_t group = std::clamp(4096 / (length + 1), int64_t{1}, rows_at_once);
  const double cost = 10 + 0.1 * static_cast<double>(length);
  ctx.parallel_for(input.shape().product(0, axis), cost, [&](int64_t begin, int64_t end) {
    std::array<T, rows_at_once> own_means;
    std::array<T, rows_at_once> own_factors;
    for (int64_t row = begin; row < end; row += group) {
      normalization.run(row, std::min(group, end - row),
                        means != nullptr ? means + row : own_means.data(),
                        factors != nullptr ? factors + row : own_factors.data());
    }
  });
  return result;
}

}  // namespace

template <class T>
Tensor<T> layer_norm(Context& ctx, View<T> input, std::type_identity_t<View<T>> scale,
                     std::type_identity_t<View<T>> bias, const LayerNormOptions& options) {
  return normalize(ctx, input, scale, bias, options, /*centered=*/true);
}

template <class T>
std::tuple<Tensor<T>, Tensor<T>, Tensor<T>> layer_norm_with_statistics(
    Context& ctx, View<T> input, std::type_identity_t<View<T>> scale,
    std::type_identity_t<View<T>> bias, const LayerNormOptions& options) {
  Shape shape = input.shape();
  std::fill(shape.begin() + normalize_axis(options.axis, input.rank()), shape.end(), 1);
  Tensor<T> means = ctx.allocate<T>(shape);
  Tensor<T> factors = ctx.allocate<T>(shape);
  Tensor<T> result =
      normalize(ctx, input, scale, bias, options, /*centered=*/true, means.data(), factors.data());
  return {result, means, factors};
}

template <class T>
Tensor<T> rms_norm(Context& ctx, View<T> input, std::type_identity_t<View<T>> scale,
                   const LayerNormOptions& options) {
  return normalize(ctx, input, scale, {}, options, /*centered=*/false);
}

template Tensor<float> layer_norm(Context&, View<float>, View<float>, View<float>,
                                  const LayerNormOptions&);
template Tensor<double> layer_norm(Context&, View<double>, View<double>, View<double>,
                                   const LayerNormOptions&);
template std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> layer_norm_with_statistics(
    Context&, View<float>, View<float>, View<float>, const LayerNormOptions&);
template std::tuple<Tensor<double>, Tensor<double>, Tensor<double>> layer_norm_with_statistics(
    Context&, View<double>, View<double>, View<double>, const LayerNormOptions&);
template Tensor<float> rms_norm(Context&, View<float>, View<float>, const LayerNormOptions&);
template Tensor<double> rms_norm(Context&, View<double>, View<double>, const LayerNormOptions&);

}  // namespace onnxconv
