#include "onnxconv/kernels/half_linear.hpp"

#include <algorithm>
#include <array>

#include "onnxconv/kernels/simd_integers.hpp"
#include "onnxconv/kernels/widened_product.hpp"

namespace onnxconv {
namespace {

using simd::Floats;

constexpr int row_vectors = 4;
constexpr int64_t row_strip = row_vectors * Floats::size;
constexpr int64_t prefetch_distance = 1024;

// One row by the columns from `first` on. A vector past the last column repeats the first.
template <class T>
[[gnu::flatten]] void multiply_row(const float* x, const T* weights, int64_t inputs,
                                   int64_t outputs, int64_t first, const Epilogue& epilogue) {
  std::array<const T*, row_vectors> columns;
  std::array<Floats, row_vectors> sums;
  simd::unrolled<row_vectors>([&](int v) {
    const int64_t column = first + v * Floats::size < outputs ? first + v * Floats::size : first;
    columns[v] = weights + column / panel_width * panel_width * inputs + column % panel_width;
    sums[v] = 0.0F;
  });
  for (int64_t k = 0; k < inputs; ++k) {
    simd::unrolled<row_vectors>([&](int v) {
      simd::prefetch_bytes(columns[v] + k * panel_width, prefetch_distance);
      sums[v] = multiply_add(simd::load_floats(columns[v] + k * panel_width), x[k], sums[v]);
    });
  }
  simd::unrolled<row_vectors>([&](int v) {
    const int64_t column = first + v * Floats::size;
    const int64_t lanes = std::min<int64_t>(Floats::size, outputs - column);
    if (lanes > 0) epilogue.store(sums[v] + epilogue.load_bias(column, lanes), column, lanes);
  });
  epilogue.activation(epilogue.y + first, 1, std::min(row_strip, outputs - first), 0);
}

}  // namespace

template <class T>
Tensor<float> half_linear(Context& ctx, View<float> x, const View<T>& weights,
                          const LinearOptions& options) {
  const int64_t inputs = x.dim(-1);
  const int64_t outputs = options.outputs > 0 ? options.outputs : weights.dim(0) * panel_width;
  if (weights.shape() != Shape{ceil_div(outputs, panel_width), inputs, panel_width}) {
    fail("cannot multiply ", x.shape(), " by weights of ", weights.dim(1), " rows");
  }
  Shape shape = x.shape();
  shape.back() = outputs;
  LayerResult result(ctx, shape, options);
  if (shape.product() == outputs) {
    const auto multiply = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        multiply_row(x.data(), weights.data(), inputs, outputs, i * row_strip, result.epilogue());
      }
    };
    ctx.parallel_for(ceil_div(outputs, row_strip), static_cast<double>(inputs), multiply);
  } else if (!result.empty()) {
    widened_product(ctx, x, outputs, inputs, result.epilogue(), [&](int64_t panel, float* to) {
      const T* from = weights.data() + panel * inputs * panel_width;
      for (int64_t i = 0; i < inputs * panel_width; i += Floats::size) {
        simd::prefetch_bytes(from + i, 2 * prefetch_distance);
        simd::load_floats(from + i).store(to + i);
      }
    });
  }
  return result.finish(ctx);
}

template Tensor<float> half_linear(Context&, View<float>, const View<Float16>&,
                                   const LinearOptions&);
template Tensor<float> half_linear(Context&, View<float>, const View<BFloat16>&,
                                   const LinearOptions&);

}  // namespace onnxconv
