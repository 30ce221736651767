#include "onnxconv/kernels/matmul.hpp"

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/product_driver.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::detail {
namespace {

using simd::Floats;

float dot(const float* a, const float* b, int64_t count) {
  constexpr int64_t lanes = Floats::size;
  std::array<Floats, 4> sums{0.0F, 0.0F, 0.0F, 0.0F};
  int64_t k = 0;
  for (; k + 4 * lanes <= count; k += 4 * lanes) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const simd::WholeStep at{k + i * lanes};
      sums[i] = multiply_add(at.load(a), at.load(b), sums[i]);
    }
  }
  simd::sweep<float>(k, count,
                     [&](auto at) { sums[0] = multiply_add(at.load(a), at.load(b), sums[0]); });
  return simd::sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

// With one or two rows or columns, packing would take longer than the product.
void multiply_by_dots(Context& ctx, const MatrixBatch& m, const float* a, const float* b,
                      float* c) {
  m.visit_dots(ctx, [&](int64_t left, int64_t right, int64_t result) {
    c[result] = dot(a + left, b + right, m.depth);
  });
}

// Adds `Count` rows of b, each times its number in a, to the columns of c from `first` up to `end`.
template <int Count>
void add_rows(const float* a, const float* b, int64_t stride, int64_t first, int64_t end,
              float* c) {
  std::array<Floats, Count> factors;
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i) {
    factors[i] = a[i];
  }
  simd::sweep<float>(first, end, [=](auto at) {
    Floats sum = at.load(c);
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      sum = multiply_add(factors[i], at.load(b + i * stride), sum);
    }
    at.store(c, sum);
  });
}

// One row reads a wide right operand only once, so it does that in the order of the memory.
void multiply_single_rows(Context& ctx, const MatrixBatch& m, const float* a, const float* b,
                          float* c) {
  constexpr int64_t strip = 256;
  const int64_t strips = ceil_div(m.columns, strip);
  const double cost = 0.1 * strip * static_cast<double>(m.depth);
  ctx.parallel_for(m.batch.product() * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin / strips; begin < end; begin = ++index * strips) {
      const int64_t first = (begin - index * strips) * strip;
      const int64_t stop = std::min((end - index * strips) * strip, m.columns);
      const float* const left = a + m.offset(index, m.a_strides);
      const float* const right = b + m.offset(index, m.b_strides);
      float* const row = c + index * m.columns;
      std::fill(row + first, row + stop, 0.0F);
      int64_t k = 0;
      for (; k + 4 <= m.depth; k += 4) {
        add_rows<4>(left + k, right + k * m.columns, m.columns, first, stop, row);
      }
      for (; k < m.depth; ++k) {
        add_rows<1>(left + k, right + k * m.columns, m.columns, first, stop, row);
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

}  // namespace

ONNXCONV_SHARED void multiply_batch(Context& ctx, const MatrixBatch& m, const View<float>& a,
                                    const View<float>& b, float* c) {
  if (m.b_depth_stride == 1 && std::min(m.rows, m.columns) <= 2) {
    multiply_by_dots(ctx, m, a.data(), b.data(), c);
  } else if (m.rows == 1 && m.b_column_stride == 1 && m.columns >= 256) {
    multiply_single_rows(ctx, m, a.data(), b.data(), c);
  } else if (m.columns <= simd::lane_count<float> && m.depth <= 16) {
    LaneProduct<float>(m, a, b, c).multiply_by_panels<1>(ctx);
  } else {
    multiply_by_strips(ctx, m, a.data(), b.data(), c);
  }
}

}  // namespace onnxconv::detail
