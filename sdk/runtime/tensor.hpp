// Dense, row-major tensors whose rank is known at run time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "onnxconv/runtime/memory.hpp"
#include "onnxconv/runtime/numbers.hpp"
#include "onnxconv/runtime/shape.hpp"

namespace onnxconv {

/// Read-only elements with a shape. A view of a Tensor keeps its buffer alive, and a view of other
/// memory borrows it. Kernels take views by value: one that was moved in is freed when the call
/// ends, and the kernel may write its result over it.
template <class T>
class View {
 public:
  using Element = T;

  /// No tensor at all, which is how an optional operand is left out.
  View() = default;
  /// Borrows `data`, which must hold as many elements as `shape` has.
  View(const T* data, const Shape& shape)
      : data_(data), size_(checked_size(shape)), shape_(shape), present_(true) {}
  /// Borrows the elements of a span, a vector or an array, and checks their number.
  View(std::span<const T> elements, const Shape& shape) : View(elements.data(), shape) {
    const auto count = static_cast<int64_t>(elements.size());
    if (count != size_) fail(count, " elements do not fill the shape ", shape);
  }

  /// False for an operand that was left out.
  bool present() const { return present_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.size(); }
  /// The size of an axis, which may count from the end. Fails if there is no such axis.
  int64_t dim(int64_t axis) const { return shape_[normalize_axis(axis, rank())]; }
  /// The number of elements.
  int64_t size() const { return size_; }

  const T* data() const { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  /// An element by its row-major position, unchecked.
  const T& operator[](int64_t i) const { return data_[i]; }
  /// The only element. Fails if there is not exactly one.
  T item() const {
    if (size_ != 1) fail("expected a single element, but the shape is ", shape_);
    return *data_;
  }

  /// Copies the elements into the caller's memory. Fails unless that holds exactly as many.
  void copy_to(std::span<T> destination) const {
    const auto count = static_cast<int64_t>(destination.size());
    if (count != size_) fail("the destination has ", count, " elements, but the shape is ", shape_);
    std::copy(begin(), end(), destination.begin());
  }

  /// The same elements under another shape of the same size.
  View reshaped(const Shape& shape) const {
    if (checked_size(shape) != size_) fail("cannot reshape ", shape_, " to ", shape);
    return part(0, shape);
  }

  /// The dense run of elements that starts at `offset` and has the given shape.
  View part(int64_t offset, const Shape& shape) const {
    View result(data_ + offset, shape);
    if (offset < 0 || offset + result.size_ > size_) fail(shape, " is not a part of ", shape_);
    result.buffer_ = buffer_;
    return result;
  }

  /// The share that keeps the elements alive. It is empty if they are borrowed.
  const Buffer& buffer() const { return buffer_; }
  /// Whether it keeps its elements alive, and little other memory.
  bool is_snug() const { return buffer_.is_snug(static_cast<size_t>(size_) * sizeof(T)); }

 protected:
  View(const T* data, const Shape& shape, int64_t size, Buffer buffer)
      : data_(data), size_(size), shape_(shape), buffer_(std::move(buffer)), present_(true) {}

  const T* data_ = nullptr;
  int64_t size_ = 0;
  Shape shape_;
  Buffer buffer_;
  bool present_ = false;
};

/// Writable elements that stay valid as long as this object or a copy of it does. Copies share the
/// elements. A Context makes tensors.
template <class T>
class Tensor : public View<T> {
 public:
  Tensor() = default;

  T* data() const { return const_cast<T*>(this->data_); }
  T* begin() const { return data(); }
  T* end() const { return data() + this->size_; }
  T& operator[](int64_t i) const { return data()[i]; }

 private:
  friend class Context;
  explicit Tensor(View<T>&& only_share) : View<T>(std::move(only_share)) {}
  Tensor(const T* data, const Shape& shape, int64_t size, Buffer buffer)
      : View<T>(data, shape, size, std::move(buffer)) {}
};

/// The elements of an integer tensor, as a list of dims, axes or pads.
template <class T>
Ints to_ints(const View<T>& tensor) {
  Ints list;
  list.append(tensor.begin(), tensor.end());
  return list;
}

/// Fails unless the model's input `name` has the given dims, of which -1 allows any size.
void check_input(const char* name, const Shape& found, const Shape& expected);

/// Fails unless an input's dim has the size that an earlier input gave to the same symbol.
void check_symbol(const char* symbol, int64_t size, const char* input, int64_t found);

/// Fails unless the value `name` has the shape that was inferred for it. See --check-shapes.
void check_inferred(const char* name, const Shape& found, const Shape& inferred);

}  // namespace onnxconv
