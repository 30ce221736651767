// Gather from a table that is quantized in blocks. Only what is gathered is widened.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct GatherBlocksOptions {
  int64_t axis = 0;
  /// The axis along which `block_size` elements share a scale.
  int64_t block_axis = 1;
  int64_t block_size = 128;
  /// A table of bytes, and its zero points, hold codes of this width along their last axis.
  int64_t bits = 4;
};

namespace detail {

template <class Code, class Real>
class BlockTable {
 public:
  BlockTable(const View<Code>& codes, const View<Real>& scales, const View<Code>& zeros,
             const GatherBlocksOptions& options)
      : shape(codes.shape()),
        codes_(codes),
        scales_(scales),
        zeros_(zeros),
        bits_(options.bits),
        block_size_(options.block_size) {
    const int axis = normalize_axis(options.block_axis, shape.size());
    if (in_bytes) shape.back() *= 8 / bits_;
    Shape expected = shape;
    expected[axis] = ceil_div(shape[axis], block_size_);
    if (scales.shape() != expected) fail("the scales are ", scales.shape(), ", not ", expected);
    if (in_bytes) expected.back() = ceil_div(expected.back() * bits_, 8);
    if (zeros.present() && zeros.shape() != expected) {
      fail("the zero points are ", zeros.shape(), ", not ", expected);
    }
    length_ = shape[axis];
    inner_ = shape.product(axis + 1);
  }

  // Widens the elements from `begin` up to `end`, by runs that share a scale.
  void widen(int64_t begin, int64_t end, Real* to) const {
    const int64_t blocks = ceil_div(length_, block_size_);
    while (begin < end) {
      const int64_t along = begin / inner_ % length_;
      const int64_t block = begin / inner_ / length_ * blocks + along / block_size_;
      const int64_t number = block * inner_ + begin % inner_;
      const int64_t run = min_dim(block_size_ - along % block_size_, length_ - along);
      const int64_t stop = min_dim(begin + (inner_ == 1 ? run : 1), end);
      const int zero = zero_point(number);
      const float scale = scales_[number];
      for (; begin < stop; ++begin) {
        *to++ = static_cast<Real>(static_cast<float>(read(codes_.data(), begin) - zero) * scale);
      }
    }
  }

  // Counting each code.
  Shape shape;

 private:
  static constexpr bool in_bytes = std::is_same_v<Code, uint8_t>;

  int read(const Code* codes, int64_t index) const {
    if constexpr (in_bytes) {
      return code_at(codes, index, bits_);
    } else {
      return codes[index];
    }
  }

  int zero_point(int64_t number) const {
    if (!zeros_.present()) return in_bytes ? 1 << (bits_ - 1) : 0;
    const int64_t row = scales_.shape().back();
    return read(zeros_.data() + number / row * zeros_.shape().back(), number % row);
  }

  const View<Code>& codes_;
  const View<Real>& scales_;
  const View<Code>& zeros_;
  int64_t bits_;
  int64_t block_size_;
  int64_t length_ = 0;
  int64_t inner_ = 1;
};

}  // namespace detail

/// Gathers from (codes - zero_points) * scales. Without zero points, the middle code of a table of
/// bytes stands for zero.
template <class Code, class Index, class Real>
Tensor<Real> gather_blocks(Context& ctx, const View<Code>& codes, const View<Index>& indices,
                           const View<Real>& scales,
                           const std::type_identity_t<View<Code>>& zero_points = {},
                           const GatherBlocksOptions& options = {}) {
  const detail::BlockTable table(codes, scales, zero_points, options);
  const int axis = normalize_axis(options.axis, codes.rank());
  const int64_t length = table.shape[axis];
  for (const Index index : indices) {
    normalize_index(index, length);
  }
  Shape shape = table.shape.slice(0, axis);
  shape.append(indices.shape().begin(), indices.shape().end());
  shape.append(table.shape.begin() + axis + 1, table.shape.end());
  Tensor<Real> result = ctx.allocate<Real>(shape);
  if (result.size() == 0) return result;
  const int64_t run = table.shape.product(axis + 1);
  ctx.parallel_for(result.size() / run, static_cast<double>(run), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = normalize_index(indices[i % indices.size()], length);
      const int64_t start = (i / indices.size() * length + index) * run;
      table.widen(start, start + run, result.data() + i * run);
    }
  });
  return result;
}

}  // namespace onnxconv
