#include "onnxconv/kernels/half_linear.hpp"

#include <algorithm>

#include "onnxconv/kernels/float_microkernel.hpp"
#include "onnxconv/kernels/instruction_sets.hpp"
#include "onnxconv/kernels/widened_product.hpp"

namespace onnxconv {

template <class T>
Tensor<float> half_linear(Context& ctx, View<float> x, const View<T>& weights,
                          const LinearOptions& options) {
  constexpr int64_t line = alignment / sizeof(T);
  constexpr int64_t ahead = 16 * line;
  constexpr int together = std::max<int>(4 * simd::Floats::size / panel_width, 1);
  const Shape shape = linear_shape(x.shape(), weights.shape(), options);
  LayerResult result(ctx, shape, options);
  const MatrixProduct p = product_of(x, shape, result.epilogue());
  const auto b = PanelsOf<T>::packed(weights.data(), p.depth);
  if (p.rows == 1) {
    const auto load = [](const T* from) {
      prefetch(from, ahead);
      return simd::load_floats(from);
    };
    const auto multiply = [&](int64_t first, int64_t end) {
      ONNXCONV_FLOATS::multiply_row<together, 1, 1>(p, b, first, end, load);
    };
    const auto cost = static_cast<double>(p.depth);
    products::share_row(&ctx, p.columns, together * panel_width, cost, multiply);
  } else if (!result.empty()) {
    widened_product(ctx, p, p.depth, std::as_bytes(std::span(weights.begin(), weights.end())),
                    [size = b.panel_stride, all = b.data](int64_t panel, float* to) {
                      const T* from = all + panel * size;
                      for (int64_t i = 0; i < size; i += simd::Floats::size) {
                        if (i % line == 0) prefetch_far(from + i, 8 * ahead);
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
