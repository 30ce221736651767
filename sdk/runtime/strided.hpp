// Walking over tensors whose elements lie at arbitrary steps: transposed, sliced or broadcast.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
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

  /// The walk over the first elements of these rows, of which there must be some.
  Rows outer() const {
    Rows starts = *this;
    if (rank_ > 1) {
      --starts.rank_;
    } else {
      starts.dims_[0] = 1;
    }
    starts.count_ /= starts.length();
    return starts;
  }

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

/// Where the runs of a copy start on its two sides: run (i, j, ...) is `i * strides[0] + ...`
/// elements in.
struct StridedRuns {
  Shape shape;
  Shape from_strides;
  Shape to_strides = dense_strides(shape);
  /// The elements in a run.
  int64_t length = 1;
};

namespace detail {

// The copies below for plain elements. Steps and lengths count bytes, except in StridedRuns.
void copy_byte_runs(const void* from, int64_t from_step, void* to, int64_t to_step, int64_t count,
                    int64_t length);
void copy_picked_bytes(const void* from, std::span<const int64_t> picks, void* to, int64_t length);
void copy_strided_bytes(Context& ctx, const void* from, void* to, const StridedRuns& runs,
                        int64_t element_size);

}  // namespace detail

/// Copies `count` runs of `length` elements, whose starts are a step apart. It is quick for short
/// runs too, and for a `from_step` of 0, which repeats one.
template <class T>
void copy_runs(const T* from, int64_t from_step, T* to, int64_t to_step, int64_t count,
               int64_t length) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    constexpr int64_t size = sizeof(T);
    detail::copy_byte_runs(from, from_step * size, to, to_step * size, count, length * size);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(from + i * from_step, length, to + i * to_step);
    }
  }
}

/// Takes `from` for a series of runs of `length` elements, and writes those that `picks` numbers.
template <class T>
void copy_picked(const T* from, std::span<const int64_t> picks, T* to, int64_t length) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    detail::copy_picked_bytes(from, picks, to, length * int64_t{sizeof(T)});
  } else {
    for (const int64_t pick : picks) {
      to = std::copy_n(from + pick * length, length, to);
    }
  }
}

/// Copies runs on the context's threads. None that is written may overlap one that is read.
template <class T>
void copy_strided(Context& ctx, const T* from, T* to, const StridedRuns& runs) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    detail::copy_strided_bytes(ctx, from, to, runs, sizeof(T));
  } else {
    const Rows<2> rows(runs.shape, {runs.from_strides, runs.to_strides});
    rows.visit(0, rows.count(), [&](int64_t, const auto& offsets) {
      copy_runs(from + offsets[0], rows.step(0), to + offsets[1], rows.step(1), rows.length(),
                runs.length);
    });
  }
}

/// A dense tensor whose element (i, j, ...) is `origin[i * strides[0] + j * strides[1] + ...]`.
template <class T>
Tensor<T> copy_strided(Context& ctx, const T* origin, const Shape& shape, const Shape& strides) {
  Tensor<T> result = ctx.allocate<T>(shape);
  copy_strided(ctx, origin, result.data(), StridedRuns{shape, strides});
  return result;
}

}  // namespace onnxconv
