// Parts of one width have their pixels equally far apart, so they are the runs of one product's
// rows. Each other width adds a product to the result.
#include "onnxconv/kernels/concat_and_conv.hpp"

#include <algorithm>
#include <array>

namespace onnxconv {

ONNXCONV_SHARED Tensor<float> concat_and_conv(Context& ctx,
                                              std::initializer_list<View<float>> parts,
                                              const View<float>& weights,
                                              const LinearOptions& options) {
  if (parts.size() == 0) fail("concat needs at least one tensor");
  const View<float>& first = *parts.begin();
  const auto pixels = [](const View<float>& part) {
    return part.shape().slice(0, normalize_axis(-1, part.rank()));
  };
  int64_t inputs = 0;
  for (const View<float>& part : parts) {
    if (pixels(part) != pixels(first)) {
      fail("cannot concat ", first.shape(), " with ", part.shape());
    }
    inputs += part.dim(-1);
  }
  Shape joined = first.shape();
  joined.back() = inputs;
  const Shape packed{weights.dim(1), weights.shape().product(2) / panel_width, weights.dim(-1)};
  const Shape shape = linear_shape(joined, packed, options);
  LayerResult result(ctx, shape, options);
  if (result.empty()) return result.finish(ctx);
  int64_t done = 0;
  for (const View<float>* part = parts.begin(); part != parts.end();) {
    MatrixProduct product = product_of(*part, shape, {});
    std::array<int64_t, 16> runs{};
    size_t count = 0;
    for (; part != parts.end() && part->dim(-1) == product.a_stride && count < runs.size();
         ++part) {
      const auto bytes = static_cast<intptr_t>(address_of(part->data()) - address_of(product.a));
      runs[count++] = bytes / intptr_t{sizeof(float)};
    }
    product.run_offsets = {runs.data(), count};
    product.depth *= static_cast<int64_t>(count);
    product.b = Panels::packed(weights.data(), inputs).from(done, 0);
    product.c = result.epilogue().for_term(done == 0, part == parts.end());
    matrix_product(ctx, product);
    done += product.depth;
  }
  return result.finish(ctx);
}

}  // namespace onnxconv
