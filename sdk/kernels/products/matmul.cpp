#include "onnxconv/kernels/matmul.hpp"

#include <utility>

#include "onnxconv/kernels/matrix_product.hpp"

namespace onnxconv::detail {
namespace {

using simd::Floats;

Shape leading_dims(const Shape& shape) { return shape.slice(0, std::max(shape.size() - 2, 0)); }

Shape matrix_strides(const Shape& shape, const Shape& batch) {
  Shape strides = broadcast_strides(leading_dims(shape), batch);
  for (int64_t& stride : strides) {
    stride *= shape.product(std::max(shape.size() - 2, 0));
  }
  return strides;
}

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

// Each piece of work packs one strip of b and multiplies a range of rows by it.
void multiply_by_strips(Context& ctx, const MatrixBatch& m, const float* a, const float* b,
                        float* c) {
  const int64_t width = std::min<int64_t>(m.columns, m.depth <= 128 ? 256 : 64);
  const int64_t strips = ceil_div(m.columns, width);
  const int64_t parts = m.batch.product() * strips < 4 * ctx.threads() ? ctx.threads() : 1;
  const bool in_place = m.b_column_stride == 1 && m.columns % panel_width == 0 &&
                        (m.rows <= 2 * tile_rows || m.columns <= 64);
  const int64_t room = in_place ? 0 : packed_size(m.depth, width);
  const Tensor<float> scratch = ctx.allocate<float>({ctx.threads(), room});

  const auto multiply = [&](int64_t piece, int thread) {
    const int64_t index = piece / parts / strips;
    const int64_t column = piece / parts % strips * width;
    const int64_t row = m.rows * (piece % parts) / parts;
    const int64_t columns = std::min(width, m.columns - column);
    const float* right = b + m.offset(index, m.b_strides) + column * m.b_column_stride;
    matrix_product({.rows = m.rows * (piece % parts + 1) / parts - row,
                    .columns = columns,
                    .depth = m.depth,
                    .a = a + m.offset(index, m.a_strides) + row * m.depth,
                    .a_stride = m.depth,
                    .b = in_place ? Panels::row_major(right, m.b_depth_stride)
                                  : pack_matrix(right, m.depth, columns, m.b_depth_stride,
                                                m.b_column_stride, scratch.data() + thread * room),
                    .c = c + (index * m.rows + row) * m.columns + column,
                    .c_stride = m.columns});
  };
  ctx.parallel_for(m.batch.product() * strips * parts, product_cost(m.rows / parts, width, m.depth),
                   [&](int64_t begin, int64_t end, int thread) {
                     for (int64_t piece = begin; piece < end; ++piece) {
                       multiply(piece, thread);
                     }
                   });
}

View<float> transposed(Context& ctx, const View<float>& matrices) {
  Shape shape = matrices.shape();
  Shape strides = dense_strides(shape);
  std::swap(shape[shape.size() - 2], shape.back());
  std::swap(strides[shape.size() - 2], strides.back());
  return copy_strided(ctx, matrices.data(), shape, strides);
}

}  // namespace

MatrixBatch::MatrixBatch(const Shape& a, const Shape& b, const MatMulOptions& options) {
  if (a.empty() || b.empty()) fail("cannot multiply scalars as matrices: ", a, " and ", b);
  depth = a_row_stride = a.back();
  if (a.size() > 1) rows = a[a.size() - 2];
  if (a.size() > 1 && options.transpose_a) {
    std::swap(rows, depth);
    std::swap(a_row_stride, a_depth_stride);
  }
  int64_t b_depth = b[std::max(b.size() - 2, 0)];
  if (b.size() > 1) columns = b_depth_stride = b.back();
  if (b.size() > 1 && options.transpose_b) {
    std::swap(b_depth, columns);
    std::swap(b_depth_stride, b_column_stride);
  }
  if (depth != b_depth) fail("cannot multiply ", a, " by ", b, ": ", depth, " is not ", b_depth);

  batch = result = broadcast_shapes(leading_dims(a), leading_dims(b));
  a_strides = matrix_strides(a, batch);
  b_strides = matrix_strides(b, batch);
  if (a.size() > 1) result.push_back(rows);
  if (b.size() > 1) result.push_back(columns);
}

int64_t MatrixBatch::offset(int64_t index, const Shape& strides) const {
  int64_t sum = 0;
  for (int axis = batch.size() - 1; axis >= 0; --axis) {
    sum += index % batch[axis] * strides[axis];
    index /= batch[axis];
  }
  return sum;
}

void multiply_batch(Context& ctx, const MatrixBatch& batch, const View<float>& a,
                    const View<float>& b, float* c) {
  const View<float> left = batch.a_depth_stride == 1 ? a : transposed(ctx, a);
  MatrixBatch m = batch;
  if (b.size() == m.depth * m.columns) {
    // One right operand serves the whole batch, whose rows then make one tall matrix.
    m.rows *= m.batch.product();
    m.batch = {};
  }
  const bool dots = m.b_depth_stride == 1 && std::min(m.rows, m.columns) <= 2;
  (dots ? multiply_by_dots : multiply_by_strips)(ctx, m, left.data(), b.data(), c);
}

}  // namespace onnxconv::detail
