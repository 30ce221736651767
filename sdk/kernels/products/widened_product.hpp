// A product of many rows with narrow weights, which become floats one strip at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/product_driver.hpp"

namespace onnxconv {

/// Computes a product whose `b` is left out: `widen(panel, to)` writes one panel of it as
/// [panel_depth][panel_width] floats, from its equal share of `narrow`.
template <class Widen>
void widened_product(Context& ctx, const MatrixProduct& whole, int64_t panel_depth,
                     std::span<const std::byte> narrow, const Widen& widen) {
  const auto bytes_before = [&](int64_t column) {
    const int64_t panels = ceil_div(whole.columns, panel_width);
    return static_cast<size_t>(std::ssize(narrow) / panels *
                               min_dim(ceil_div(column, panel_width), panels));
  };
  const auto compute = [&](const products::Piece& piece, float* strip) {
    for (int64_t column = 0; column < piece.columns; column += panel_width) {
      widen((piece.column + column) / panel_width, strip + column * panel_depth);
    }
    const size_t next = bytes_before(piece.column + piece.columns);
    const size_t end = bytes_before(piece.column + 2 * piece.columns);
    matrix_product({.rows = piece.rows,
                    .columns = piece.columns,
                    .depth = whole.depth,
                    .a = whole.a + piece.row * whole.depth,
                    .b = Panels::packed(strip, panel_depth),
                    .c = whole.c.from(piece.row * whole.columns + piece.column, piece.column),
                    .c_stride = whole.columns,
                    .upcoming = narrow.subspan(next, end - next)});
  };
  const products::Strips strips{1, whole.rows, whole.columns, whole.depth, panel_depth};
  strips.share(ctx, product_cost(whole.rows, whole.columns, whole.depth), compute);
}

}  // namespace onnxconv
