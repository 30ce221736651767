// A product with so few columns that they would leave most of a vector empty, as a network's last
// layer often is. Here vectors run along the depth, and each result is the sum of their lanes.
#pragma once

#include <array>

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace detail {

// `weights` is [Columns][depth]. Rows past the last repeat it.
template <int Columns>
[[gnu::flatten]] void multiply_along_depth(const MatrixProduct& p, const float* weights,
                                           int64_t begin, int64_t end) {
  using simd::Floats;
  constexpr int rows = Columns == 1 ? 8 : 4;
  const int64_t length = p.depth / std::ssize(p.run_offsets);
  for (int64_t first = begin; first < end; first += rows) {
    Tile<rows, Columns> tile;
    std::array<const float*, rows> a;
    tile.for_each([&](Floats&, int row, int) {
      a[row] = p.a + p.row_offsets[min_dim(first + row, end - 1)];
    });
    const float* filter = weights;
    for (const int64_t run : p.run_offsets) {
      simd::sweep<float>(0, length, [&](auto at) {
        tile.for_each([&](Floats& sum, int row, int column) {
          sum = multiply_add(at.load(a[row] + run), at.load(filter + column * p.depth), sum);
        });
      });
      filter += length;
    }
    std::array<float, size_t{rows} * Columns> sums;
    tile.for_each([&](Floats sum, int row, int column) {
      sums[row * Columns + column] = sum_of_lanes(sum) + (p.c.bias ? p.c.bias[column] : 0);
    });
    const int64_t count = min_dim(rows, end - first) * Columns;
    for (int64_t i = 0; i < count; i += Floats::size) {
      const int64_t lanes = min_dim(Floats::size, count - i);
      p.c.store(Floats::load(sums.data() + i, lanes), first * Columns + i, lanes);
    }
  }
  p.c.activation(p.c.y + begin * Columns, end - begin, Columns, Columns);
}

}  // namespace detail

inline bool has_few_outputs(int64_t columns, int64_t run_length, int64_t runs) {
  const int64_t vectors = ceil_div(run_length, simd::Floats::size) * runs;
  return columns <= 3 && 2 * columns * (vectors + 6) < run_length * runs;
}

/// For a product with offsets for its rows and runs, and a dense result.
inline void multiply_few_outputs(Context& ctx, const MatrixProduct& p) {
  const Tensor<float> weights = ctx.allocate<float>({p.columns, p.depth});
  for (int64_t i = 0; i < weights.size(); ++i) {
    weights[i] = *p.b.from(i % p.depth, i / p.depth).data;
  }
  const auto product =
      std::array{detail::multiply_along_depth<1>, detail::multiply_along_depth<2>,
                 detail::multiply_along_depth<3>}[static_cast<size_t>(p.columns - 1)];
  ctx.parallel_for(p.rows, product_cost(tile_rows, p.columns, p.depth) / 3,
                   [&](int64_t begin, int64_t end) { product(p, weights.data(), begin, end); });
}

}  // namespace onnxconv
