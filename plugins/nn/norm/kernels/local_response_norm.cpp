#include "onnxconv/kernels/local_response_norm.hpp"

#include "onnxconv/runtime/elementwise.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

template <class Vector>
Vector to_power(Vector base, float exponent) {
  // The usual exponent needs only square roots.
  if (exponent == 0.75F) return simd::sqrt(base) * simd::sqrt(simd::sqrt(base));
  return Lanewise{[exponent](auto number) { return std::pow(number, exponent); }}(base);
}

template <class T>
View<T> normalize_locally(Context& ctx, const View<T>& x, const LocalResponseOptions& options) {
  if (x.rank() < 2) fail("cannot normalize ", x.shape(), ", which has no axis of channels");
  if (options.size < 1) fail("local_response_norm needs a positive size, not ", options.size);
  Tensor<T> result = ctx.allocate<T>(x.shape());
  const int64_t channels = x.dim(1);
  const int64_t pixels = x.shape().product(2);
  const T weight = options.alpha / static_cast<T>(options.size);
  const auto cost = static_cast<double>(pixels);
  ctx.parallel_for(x.dim(0) * channels, cost, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      const int64_t first = plane - min_dim((options.size - 1) / 2, plane % channels);
      const int64_t last = plane + min_dim(options.size / 2, channels - 1 - plane % channels);
      simd::sweep<T>(0, pixels, [&](auto at) {
        simd::Vector<T> squares = T{0};
        for (int64_t other = first; other <= last; ++other) {
          const simd::Vector<T> element = at.load(x.data() + other * pixels);
          squares = squares + element * element;
        }
        const simd::Vector<T> divisor = to_power(squares * weight + options.bias, options.beta);
        at.store(result.data() + plane * pixels, at.load(x.data() + plane * pixels) / divisor);
      });
    }
  });
  return result;
}

}  // namespace

ONNXCONV_SHARED View<float> local_response_norm(Context& ctx, View<float> x,
                                                const LocalResponseOptions& options) {
  return normalize_locally(ctx, x, options);
}

ONNXCONV_SHARED View<double> local_response_norm(Context& ctx, View<double> x,
                                                 const LocalResponseOptions& options) {
  return normalize_locally(ctx, x, options);
}

}  // namespace onnxconv
