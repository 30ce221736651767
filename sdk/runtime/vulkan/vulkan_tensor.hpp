// Dense, row-major tensors in a device's memory. The shape is on the host, and the elements are
// not. Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_VULKAN_TENSOR_HPP
#define ONNXCONV_RUNTIME_VULKAN_TENSOR_HPP

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/numbers.hpp"
#include "onnxconv/runtime/shape.hpp"

namespace onnxconv::vulkan {

/// Every tensor starts at a multiple of this many bytes, which every device can bind.
inline constexpr int64_t alignment = 256;

/// Where elements lie, for a caller's own commands.
struct BufferRange {
  /// A VkBuffer.
  uint64_t buffer = 0;
  int64_t offset = 0;
  int64_t bytes = 0;
};

namespace detail {

struct Block {
  BufferRange range;
  /// The Driver that it belongs to, and the Chunk unless it is borrowed.
  const void* driver = nullptr;
  const void* chunk = nullptr;
  /// Null unless the host can reach it.
  std::byte* mapped = nullptr;
  /// Gives the range back. A call that has yet to run shares this, and not the block.
  std::shared_ptr<void> lease;
};

}  // namespace detail

/// A view of any element type, as a shader binds it. Copies share the elements.
class AnyView {
 public:
  /// No tensor at all, which is how an optional operand is left out.
  AnyView() = default;

  bool present() const { return width_ != 0; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.size(); }
  /// The size of an axis, which may count from the end. Fails if there is no such axis.
  int64_t dim(int64_t axis) const { return shape_[normalize_axis(axis, rank())]; }
  /// The number of elements, the bytes of each, and those of all.
  int64_t size() const { return size_; }
  int width() const { return width_; }
  int64_t bytes() const { return size_ * width_; }

  /// All zero if there are no elements.
  BufferRange range() const {
    if (block_ == nullptr) return {};
    return {block_->range.buffer, block_->range.offset + offset_, bytes()};
  }
  /// Whether `part` can start at this element.
  bool can_split_at(int64_t offset) const { return offset * width_ % alignment == 0; }
  /// Whether nothing else refers to its memory.
  bool is_unique() const { return block_.use_count() == 1 && block_->chunk != nullptr; }

 protected:
  AnyView(std::shared_ptr<const detail::Block> block, const Shape& shape, int width)
      : block_(std::move(block)), shape_(shape), size_(checked_size(shape)), width_(width) {}

  void narrow_to(int64_t offset, const Shape& shape) {
    const int64_t size = checked_size(shape);
    if (offset < 0 || offset + size > size_ || !can_split_at(offset)) {
      fail(shape, " at ", offset, " is no part of ", shape_, " that a device can bind");
    }
    offset_ += offset * width_;
    shape_ = shape;
    size_ = size;
  }

 private:
  friend class Context;
  friend class Recorder;

  /// The bytes from its start to the end of its block.
  int64_t room() const { return block_ != nullptr ? block_->range.bytes - offset_ : 0; }

  std::shared_ptr<const detail::Block> block_;
  int64_t offset_ = 0;
  Shape shape_;
  int64_t size_ = 0;
  int width_ = 0;
};

/// Read-only elements on a device. It keeps them alive, unless they are borrowed.
template <class T>
class View : public AnyView {
  static_assert(std::is_trivially_copyable_v<T>, "a device holds only numbers");

 public:
  using Element = T;

  View() = default;

  /// The same elements under another shape of the same size.
  View reshaped(const Shape& shape) const {
    if (checked_size(shape) != size()) fail("cannot reshape ", this->shape(), " to ", shape);
    return part(0, shape);
  }

  /// The dense run of elements that starts at `offset`, which must pass `can_split_at`.
  View part(int64_t offset, const Shape& shape) const {
    View result = *this;
    result.narrow_to(offset, shape);
    return result;
  }

 protected:
  friend class Context;
  explicit View(AnyView view) : AnyView(std::move(view)) {}
};

/// Elements that a kernel may write. A Context makes tensors.
template <class T>
class Tensor : public View<T> {
 public:
  Tensor() = default;

 private:
  friend class Context;
  explicit Tensor(AnyView view) : View<T>(std::move(view)) {}
};

}  // namespace onnxconv::vulkan

#endif
