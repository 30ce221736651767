#include "onnxconv/kernels/matrix_product.hpp"

#include <algorithm>
#include <array>

#include "onnxconv/kernels/float_microkernel.hpp"
#include "onnxconv/kernels/product_driver.hpp"

namespace onnxconv {
namespace {

using simd::Floats;
using Family = ONNXCONV_FLOATS;

struct FloatKernel {
  static constexpr products::Blocking blocking{.left_size = sizeof(float),
                                               .tile_rows = Family::rows,
                                               .tile_vectors = Family::vectors,
                                               .vector_width = Floats::size,
                                               .slice_depth = 512,
                                               .cached_weights = 64 * 1024};

  struct Product : products::Operands {
    Panels b;
    int64_t stride;
    // For a slice in the middle, the last, the first and the only one. The later ones add to y.
    std::array<Epilogue, 4> epilogues;
  };

  template <int Rows, int Vectors>
  static void multiply(const Product& p, products::Tiles& tiles) {
    const Epilogue& epilogue = p.epilogues[(tiles.first_step == 0 ? 2 : 0) + (tiles.last ? 1 : 0)];
    const Panels b = p.b.from(tiles.first_step, tiles.first_column);
    for (int64_t first = 0; first < tiles.rows; first += Rows) {
      Tile<Rows, Vectors> tile;
      const float* needed_last = epilogue.residual != nullptr ? epilogue.residual : epilogue.y;
      const int64_t start = (tiles.first_row + first) * p.stride + tiles.first_column;
      tile.for_each([&](Floats&, int row, int64_t vector) {
        const int64_t column = vector * Floats::size;
        if (column % panel_width == 0) prefetch(needed_last, start + row * p.stride + column);
      });
      TileCursor<float, 1, float, Rows> at(tiles, first, b);
      for (const int64_t run : tiles.runs) {
        Family::add_run(tile, at.run(run, tiles.run_length));
      }
      epilogue.finish<Vectors - 1>(tile, tiles.first_row + first, p.stride, tiles.first_column,
                                   tiles.columns);
    }
  }
};

void multiply_floats(Context* ctx, const MatrixProduct& p) {
  const bool plain = p.row_offsets == nullptr && p.run_offsets.empty();
  if (p.rows == 1 && plain && p.b.depth_stride == panel_width) {
    const auto multiply_row = [&](int64_t first, int64_t end) {
      constexpr int together = std::clamp(Floats::size / 2, 1, 4);
      constexpr int ways = simd::registers < 32 ? 1 : 2;
      const auto load = [](const float* weights) { return Floats::load(weights); };
      Family::multiply_row<together, ways, together>(p, p.b, first, end, load);
    };
    const double cost = 0.7 * static_cast<double>(p.depth);
    return products::share_row(ctx, p.columns, panel_width, cost, multiply_row);
  }
  const std::span<const int64_t> runs = p.run_offsets.empty() ? products::one_run : p.run_offsets;
  const int64_t length = p.depth / std::ssize(runs);
  const products::LeftRows a{p.a, p.rows, length, runs, p.row_offsets, p.a_stride};
  const products::Operands operands{a, p.columns, p.cold ? p.b.data : nullptr, p.upcoming};
  const FloatKernel::Product product{
      operands,
      p.b,
      p.c_stride,
      {p.c.for_term(false, false), p.c.for_term(false, true), p.c.for_term(true, false), p.c}};
  const double cost = product_cost(p.rows, p.columns, p.depth);
  compute_product(ctx, products::microkernel<FloatKernel>, product, cost);
}

}  // namespace

ONNXCONV_SHARED void matrix_product(const MatrixProduct& product) {
  multiply_floats(nullptr, product);
}

ONNXCONV_SHARED void matrix_product(Context& ctx, const MatrixProduct& product) {
  multiply_floats(&ctx, product);
}

}  // namespace onnxconv
