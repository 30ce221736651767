// A product of many rows with narrow weights, which become floats one strip at a time. A strip
// stays in the cache while all the rows meet it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/kernels/epilogue.hpp"

namespace onnxconv {

/// Multiplies the rows of x by `outputs` columns. `widen(panel, to)` writes one panel of weights as
/// [panel_depth][16] floats.
template <class Widen>
void widened_product(Context& ctx, const View<float>& x, int64_t outputs, int64_t panel_depth,
                     const Epilogue& epilogue, const Widen& widen) {
  constexpr int64_t strip_width = 4 * panel_width;
  const int64_t depth = x.dim(-1);
  const int64_t rows = x.shape().product(0, x.rank() - 1);
  const Tensor<float> strips = ctx.allocate<float>({ctx.threads(), strip_width * panel_depth});
  const auto multiply = [&](int64_t begin, int64_t end, int thread) {
    float* const strip = strips.data() + thread * strip_width * panel_depth;
    for (int64_t first = begin * strip_width; first < end * strip_width; first += strip_width) {
      MatrixProduct product{.rows = rows,
                            .columns = std::min(strip_width, outputs - first),
                            .depth = depth,
                            .a = x.data(),
                            .a_stride = depth,
                            .b = Panels::packed(strip, panel_depth),
                            .c_stride = outputs};
      for (int64_t column = 0; column < product.columns; column += panel_width) {
        widen((first + column) / panel_width, strip + column * panel_depth);
      }
      epilogue.attach(product, first);
      matrix_product(product);
    }
  };
  ctx.parallel_for(ceil_div(outputs, strip_width), product_cost(rows, strip_width, depth),
                   multiply);
}

}  // namespace onnxconv
