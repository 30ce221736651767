#include "onnxconv/kernels/matmul.hpp"

#include <utility>

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/product_driver.hpp"

namespace onnxconv::detail {
namespace {

using simd::Floats;

float dot(const float* a, const float* b, int64_t count) {
  constexpr int64_t lanes = Floats::size;
  Floats even = 0.0F;
  Floats odd = 0.0F;
  int64_t k = 0;
  for (; k + 2 * lanes <= count; k += 2 * lanes) {
    even = multiply_add(Floats::load(a + k), Floats::load(b + k), even);
    odd = multiply_add(Floats::load(a + k + lanes), Floats::load(b + k + lanes), odd);
  }
  for (; k < count; k += lanes) {
    const int64_t rest = std::min(lanes, count - k);
    even = multiply_add(Floats::load(a + k, rest), Floats::load(b + k, rest), even);
  }
  return simd::sum_of_lanes(even + odd);
}

// With one or two rows or columns, packing would take longer than the product.
void multiply_by_dots(Context& ctx, const MatrixBatch& m, const float* a, const float* b,
                      float* c) {
  const double cost = 0.1 * static_cast<double>(m.rows * (m.depth + 32));
  ctx.parallel_for(m.batch.product() * m.columns, cost, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t index = begin / m.columns;
      const float* left = a + m.offset(index, m.a_strides);
      const float* right = b + m.offset(index, m.b_strides);
      for (int64_t j = begin % m.columns; j < m.columns && begin < end; ++j, ++begin) {
        for (int64_t i = 0; i < m.rows; ++i) {
          c[(index * m.rows + i) * m.columns + j] =
              dot(left + i * m.depth, right + j * m.b_column_stride, m.depth);
        }
      }
    }
  });
}

// Packs `count` columns that are each dense, a square of vectors at a time.
void pack_transposed(const float* from, int64_t depth, int64_t count, int64_t stride, float* to) {
  for (int64_t first = 0; first < panel_width; first += Floats::size) {
    for (int64_t k = 0; k < depth; k += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, depth - k);
      std::array<Floats, Floats::size> square;
      for (int64_t i = 0; i < Floats::size; ++i) {
        square[i] = first + i < count ? Floats::load(from + (first + i) * stride + k, lanes) : 0.0F;
      }
      simd::transpose(square);
      for (int64_t i = 0; i < lanes; ++i) {
        square[i].store(to + (k + i) * panel_width + first);
      }
    }
  }
}

void pack_rows(const float* from, int64_t depth, int64_t count, int64_t stride, float* to) {
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t j = 0; j < panel_width; j += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, count - j);
      const Floats part = lanes > 0 ? Floats::load(from + k * stride + j, lanes) : 0.0F;
      part.store(to + k * panel_width + j);
    }
  }
}

// Packs some columns of a right operand, which is dense along one of its axes.
Panels pack_columns(const MatrixBatch& m, const float* from, int64_t columns, float* to) {
  for (int64_t first = 0; first < columns; first += panel_width) {
    const int64_t count = std::min(panel_width, columns - first);
    const bool by_rows = m.b_column_stride == 1;
    (by_rows ? pack_rows : pack_transposed)(from + first * m.b_column_stride, m.depth, count,
                                            by_rows ? m.b_depth_stride : m.b_column_stride,
                                            to + first * m.depth);
  }
  return Panels::packed(to, m.depth);
}

void multiply_by_strips(Context& ctx, const MatrixBatch& m, const float* a, const float* b,
                        float* c) {
  const bool in_place = m.b_column_stride == 1 && m.columns % panel_width == 0 &&
                        (m.rows <= 2 * tile_rows || m.columns <= 64);
  const auto multiply = [&](const products::Piece& piece, float* scratch) {
    const float* right = b + m.offset(piece.index, m.b_strides) + piece.column * m.b_column_stride;
    matrix_product({.rows = piece.rows,
                    .columns = piece.columns,
                    .depth = m.depth,
                    .a = a + m.offset(piece.index, m.a_strides) + piece.row * m.depth,
                    .b = in_place ? Panels::row_major(right, m.b_depth_stride)
                                  : pack_columns(m, right, piece.columns, scratch),
                    .c = {c + (piece.index * m.rows + piece.row) * m.columns + piece.column},
                    .c_stride = m.columns});
  };
  const int64_t room = in_place ? 0 : m.depth;
  const products::Strips strips{m.batch.product(), m.rows, m.columns, m.depth, room};
  strips.share(ctx, product_cost(m.rows, m.columns, m.depth), multiply);
}

View<float> transposed(Context& ctx, const View<float>& matrices) {
  Shape shape = matrices.shape();
  Shape strides = dense_strides(shape);
  std::swap(shape[shape.size() - 2], shape.back());
  std::swap(strides[shape.size() - 2], strides.back());
  return copy_strided(ctx, matrices.data(), shape, strides);
}

}  // namespace

void multiply_batch(Context& ctx, const MatrixBatch& batch, const View<float>& a,
                    const View<float>& b, float* c) {
  const View<float> left = batch.a_depth_stride == 1 ? a : transposed(ctx, a);
  const MatrixBatch m = batch.joined();
  const bool dots = m.b_depth_stride == 1 && std::min(m.rows, m.columns) <= 2;
  (dots ? multiply_by_dots : multiply_by_strips)(ctx, m, left.data(), b.data(), c);
}

}  // namespace onnxconv::detail
