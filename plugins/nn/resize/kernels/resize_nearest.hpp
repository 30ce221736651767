// Resizes a tensor of any type by copying the nearest elements.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/kernels/resize_axes.hpp"
#include "onnxconv/kernels/through_reals.hpp"
#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {
namespace resizing {

/// The result as rows along the last axis that changes. The axes after it make one block.
class NearestRows {
 public:
  /// Stands for an offset where the position lies outside the input.
  static constexpr int64_t outside = -1;

  NearestRows(Context& ctx, const Shape& input, const Axes& axes, const ResizeOptions& options);

  /// Where a row's elements come from.
  int64_t row_offset(int64_t row) const;
  /// The block of the input's row that each block comes from, and whether any lies outside.
  const View<int64_t>& block_sources() const { return offsets_[last_]; }
  bool has_gaps() const { return has_gaps_; }
  int64_t block_size() const { return block_size_; }
  /// Whether a row is just each element of its source twice.
  bool doubles() const { return doubles_; }

 private:
  std::array<View<int64_t>, max_rank> offsets_;
  int last_;
  int64_t block_size_ = 1;
  bool doubles_ = false;
  bool has_gaps_ = false;
};

template <class T>
void copy_blocks(const T* from, const NearestRows& rows, const T& filler, T* to) {
  if (rows.doubles()) {
    const int64_t count = rows.block_sources().size() / 2;
    for (int64_t i = 0; i < count; ++i) {
      to[2 * i] = to[2 * i + 1] = from[i];
    }
    return;
  }
  const int64_t size = rows.block_size();
  const View<int64_t>& picks = rows.block_sources();
  if (!rows.has_gaps()) return copy_picked(from, {picks.begin(), picks.end()}, to, size);
  for (const int64_t offset : picks) {
    if (offset == NearestRows::outside) {
      std::fill_n(to, size, filler);
    } else {
      std::copy_n(from + offset * size, size, to);
    }
    to += size;
  }
}

}  // namespace resizing

// onnxconv-names: resize_nearest() -> resized
template <class T>
View<T> resize_nearest(Context& ctx, View<T> x, const ResizeOptions& options) {
  using resizing::NearestRows;
  const resizing::Axes axes(x.shape(), options);
  if (x.rank() == 0) return x;
  Tensor<T> result = ctx.allocate<T>(axes.shape);
  if (result.size() == 0) return result;
  T filler{};
  if constexpr (std::is_trivially_copyable_v<T>) filler = reals::narrow<T>(options.outside);

  const NearestRows rows(ctx, x.shape(), axes, options);
  const int64_t size = rows.block_sources().size() * rows.block_size();
  const double cost = 20 + 0.2 * static_cast<double>(size);
  ctx.parallel_for(result.size() / size, cost, [&](int64_t begin, int64_t end) {
    int64_t previous = NearestRows::outside;
    for (int64_t row = begin; row < end; ++row) {
      const int64_t offset = rows.row_offset(row);
      T* to = result.data() + row * size;
      if (offset == NearestRows::outside) {
        std::fill_n(to, size, filler);
      } else if (offset == previous) {
        std::copy_n(to - size, size, to);
      } else {
        resizing::copy_blocks(x.data() + offset, rows, filler, to);
      }
      previous = offset;
    }
  });
  return result;
}

}  // namespace onnxconv
