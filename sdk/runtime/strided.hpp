// Walking over tensors whose elements lie at arbitrary steps: transposed, sliced or broadcast.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Visits a shape row by row for N operands, each with its own strides. Axes that every operand
/// crosses evenly are merged first, so rows are as long as they can be.
template <size_t N>
class Rows {
 public:
  using Offsets = std::array<int64_t, N>;

  Rows(const Shape& shape, const std::array<Shape, N>& strides) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      Offsets steps;
      bool merges = rank_ > 0;
      for (size_t k = 0; k < N; ++k) {
        steps[k] = strides[k].get(axis, 0);
        merges = merges && steps_[rank_ - 1][k] == steps[k] * shape[axis];
      }
      if (!merges) dims_[rank_++] = 1;
      dims_[rank_ - 1] *= shape[axis];
      steps_[rank_ - 1] = steps;
    }
    if (rank_ == 0) dims_[rank_++] = 1;
    count_ = length() == 0 ? 0 : shape.product() / length();
  }

  /// The number of rows, and of elements in each.
  int64_t count() const { return count_; }
  int64_t length() const { return dims_[rank_ - 1]; }
  /// The step between the elements of a row, for one operand.
  int64_t step(size_t operand) const { return steps_[rank_ - 1][operand]; }

  /// Calls `body(row, offsets)` for the rows in [begin, end), with each operand's first element.
  template <class Body>
  void visit(int64_t begin, int64_t end, const Body& body) const {
    if (begin >= end) return;
    std::array<int64_t, max_rank> index{};
    Offsets offsets{};
    int64_t rest = begin;
    for (int axis = rank_ - 2; axis >= 0; --axis) {
      index[axis] = rest % dims_[axis];
      rest /= dims_[axis];
      advance(offsets, axis, index[axis]);
    }
    for (int64_t row = begin; row < end; ++row) {
      body(row, offsets);
      for (int axis = rank_ - 2; axis >= 0; --axis) {
        advance(offsets, axis, 1);
        if (++index[axis] < dims_[axis]) break;
        advance(offsets, axis, -dims_[axis]);
        index[axis] = 0;
      }
    }
  }

 private:
  void advance(Offsets& offsets, int axis, int64_t distance) const {
    for (size_t k = 0; k < N; ++k) {
      offsets[k] += distance * steps_[axis][k];
    }
  }

  int rank_ = 0;
  int64_t count_ = 0;
  std::array<int64_t, max_rank> dims_{};
  std::array<Offsets, max_rank> steps_{};
};

/// copy_strided for plain elements of 1, 2, 4 or 8 bytes.
void copy_strided_bytes(Context& ctx, const void* from, const Shape& strides, void* to,
                        const Shape& shape, size_t element_size);

/// A dense tensor whose element (i, j, ...) is `origin[i * strides[0] + j * strides[1] + ...]`.
template <class T>
Tensor<T> copy_strided(Context& ctx, const T* origin, const Shape& shape, const Shape& strides) {
  Tensor<T> result = ctx.allocate<T>(shape);
  if constexpr (std::is_trivially_copyable_v<T> && sizeof(T) <= 8) {
    copy_strided_bytes(ctx, origin, strides, result.data(), shape, sizeof(T));
  } else {
    const Rows<1> rows(shape, {strides});
    rows.visit(0, rows.count(), [&](int64_t row, const auto& offsets) {
      for (int64_t i = 0; i < rows.length(); ++i) {
        result[row * rows.length() + i] = origin[offsets[0] + i * rows.step(0)];
      }
    });
  }
  return result;
}

}  // namespace onnxconv
