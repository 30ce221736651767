// How two tensors pair up as stacks of matrices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct MatMulOptions {
  /// Whether the last two axes of an operand are swapped first.
  bool transpose_a = false;
  bool transpose_b = false;
};

namespace detail {

// The matrices that two operands hold, by NumPy's rules.
struct MatrixBatch {
  MatrixBatch(const Shape& a, const Shape& b, const MatMulOptions& options) {
    if (a.empty() || b.empty()) fail("cannot multiply scalars as matrices: ", a, " and ", b);
    depth = a.back();
    if (a.size() > 1) rows = a[a.size() - 2];
    if (a.size() > 1 && options.transpose_a) std::swap(rows, depth);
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

  // Where matrix `index` of the batch starts in an operand with these strides.
  int64_t offset(int64_t index, const Shape& strides) const {
    int64_t sum = 0;
    for (int axis = batch.size() - 1; axis > 0; --axis) {
      sum += index % batch[axis] * strides[axis];
      index /= batch[axis];
    }
    return sum + index * strides.get(0, 0);
  }

  // Calls `dot(left, right, result)` with the offsets of each result's row, column and self.
  template <class Dot>
  void visit_dots(Context& ctx, const Dot& dot) const {
    const double cost = 0.1 * static_cast<double>(rows * (depth + 32));
    ctx.parallel_for(batch.product() * columns, cost, [&](int64_t begin, int64_t end) {
      while (begin < end) {
        const int64_t index = begin / columns;
        const int64_t left = offset(index, a_strides);
        const int64_t right = offset(index, b_strides);
        for (int64_t j = begin % columns; j < columns && begin < end; ++j, ++begin) {
          for (int64_t i = 0; i < rows; ++i) {
            dot(left + i * depth, right + j * b_column_stride, (index * rows + i) * columns + j);
          }
        }
      }
    });
  }

  // If one right operand serves the whole batch, the rows make one tall matrix.
  MatrixBatch joined() const {
    MatrixBatch tall = *this;
    if (std::all_of(b_strides.begin(), b_strides.end(), [](int64_t step) { return step == 0; })) {
      tall.rows *= batch.product();
      tall.batch = {};
    }
    return tall;
  }

  int64_t rows = 1;
  int64_t depth = 0;
  int64_t columns = 1;
  int64_t b_depth_stride = 1;
  int64_t b_column_stride = 1;
  Shape batch;
  Shape a_strides;
  Shape b_strides;
  Shape result;

 private:
  static Shape leading_dims(const Shape& shape) {
    return shape.slice(0, std::max(shape.size() - 2, 0));
  }

  static Shape matrix_strides(const Shape& shape, const Shape& batch) {
    Shape strides = broadcast_strides(leading_dims(shape), batch);
    for (int64_t& stride : strides) {
      stride *= shape.product(std::max(shape.size() - 2, 0));
    }
    return strides;
  }
};

}  // namespace detail
}  // namespace onnxconv
