#include "onnxconv/kernels/matmul_integer.hpp"

#include <algorithm>

#include "onnxconv/kernels/integer_dots.hpp"

namespace onnxconv::detail {
namespace {

// The columns of the right operand that are turned into rows at a time: one cache line.
constexpr int64_t band_width = 32;

Shape batch_of(const View<int16_t>& matrices) {
  return matrices.shape().slice(0, matrices.rank() - 2);
}

// Which of an operand's matrices takes part in product number `index`.
int64_t matrix_for(int64_t index, const Shape& batch, const Shape& strides) {
  int64_t matrix = 0;
  for (int axis = batch.size() - 1; axis >= 0; --axis) {
    matrix += index % batch[axis] * strides[axis];
    index /= batch[axis];
  }
  return matrix;
}

void columns_to_rows(const int16_t* columns, int64_t count, int64_t depth, int64_t stride,
                     int16_t* __restrict rows) {
  // Taking a few elements of each column at a time makes the stores wide.
  constexpr int64_t group = 8;
  const int64_t length = padded_depth(depth);
  int64_t k = 0;
  for (; k + group <= depth; k += group) {
    for (int64_t j = 0; j < count; ++j) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < group; ++i) {
        rows[j * length + k + i] = columns[(k + i) * stride + j];
      }
    }
  }
  for (; k < depth; ++k) {
    for (int64_t j = 0; j < count; ++j) {
      rows[j * length + k] = columns[k * stride + j];
    }
  }
}

// For a few rows, turning the columns into rows would take longer than the product itself.
void multiply_few_rows(Context& ctx, const View<int16_t>& a, const View<int16_t>& b,
                       const Tensor<int32_t>& result) {
  const int64_t depth = b.dim(0);
  const int64_t columns = b.dim(1);
  const int64_t rows = result.size() / columns;
  std::fill(result.begin(), result.end(), 0);
  constexpr int64_t strip = 256;
  const double cost = 0.05 * static_cast<double>(strip * a.size());
  ctx.parallel_for(ceil_div(columns, strip), cost, [&](int64_t begin, int64_t end) {
    const int64_t first = begin * strip;
    const int64_t count = std::min(end * strip, columns) - first;
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t i = 0; i < rows; ++i) {
        add_scaled(result.data() + i * columns + first, count, b.data() + k * columns + first, 1,
                   a[i * depth + k]);
      }
    }
  });
}

}  // namespace

Tensor<int32_t> multiply_centered(Context& ctx, const View<int16_t>& a, const View<int16_t>& b) {
  const int64_t depth = a.dim(-1);
  const int64_t columns = b.dim(-1);
  if (b.dim(-2) != depth) fail("cannot multiply ", a.shape(), " by ", b.shape());
  Shape shape = broadcast_shapes(batch_of(a), batch_of(b));
  // With one right operand, the left ones are one tall matrix.
  const bool tall = b.rank() == 2;
  const Shape batch = tall ? Shape() : shape;
  const Shape a_strides = tall ? Shape() : broadcast_strides(batch_of(a), batch);
  const Shape b_strides = broadcast_strides(batch_of(b), batch);
  const int64_t all_rows = a.shape().product(0, a.rank() - 1);
  const int64_t rows = tall ? all_rows : a.dim(-2);
  shape.push_back(a.dim(-2));
  shape.push_back(columns);
  Tensor<int32_t> result = ctx.allocate<int32_t>(shape);
  if (result.size() == 0) return result;
  if (tall && rows <= 4) {
    multiply_few_rows(ctx, a, b, result);
    return result;
  }

  const int64_t length = padded_depth(depth);
  const View<int16_t> left = pad_rows(ctx, a, all_rows, depth);
  const Tensor<int16_t> scratch = ctx.filled<int16_t>({ctx.threads(), band_width, length}, 0);
  const int64_t panels = ceil_div(columns, band_width);
  const double cost =
      static_cast<double>(band_width * length) * (0.3 + 0.02 * static_cast<double>(rows));
  ctx.parallel_for(batch.product() * panels, cost, [&](int64_t begin, int64_t end, int thread) {
    int16_t* panel = scratch.data() + thread * band_width * length;
    for (int64_t task = begin; task < end; ++task) {
      const int64_t index = task / panels;
      const int64_t first = task % panels * band_width;
      const int64_t count = std::min(band_width, columns - first);
      const int16_t* right = b.data() + matrix_for(index, batch, b_strides) * depth * columns;
      columns_to_rows(right + first, count, depth, columns, panel);
      all_dots({left.data() + matrix_for(index, batch, a_strides) * rows * length, rows},
               {panel, count}, depth, result.data() + index * rows * columns + first, columns);
    }
  });
  return result;
}

Shape without_vector_axes(const Shape& product, int a_rank, int b_rank) {
  Shape shape = product.slice(0, product.size() - 2);
  if (a_rank > 1) shape.push_back(product[product.size() - 2]);
  if (b_rank > 1) shape.push_back(product.back());
  return shape;
}

}  // namespace onnxconv::detail
