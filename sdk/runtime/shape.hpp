// Shapes, short lists of integers, and arithmetic on them. All of it lives on the stack.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "onnxconv/runtime/error.hpp"

namespace onnxconv {

/// The most dims that a tensor can have.
inline constexpr int max_rank = 10;

/// Up to `Capacity` integers, held inline.
template <int Capacity>
class IntList {
 public:
  IntList() = default;
  IntList(std::initializer_list<int64_t> values) { append(values.begin(), values.end()); }
  template <int Other>
  IntList(const IntList<Other>& other) {
    append(other.begin(), other.end());
  }

  /// `count` copies of `value`.
  static IntList filled(int64_t count, int64_t value) {
    IntList list;
    for (int64_t i = 0; i < count; ++i) {
      list.push_back(value);
    }
    return list;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t operator[](int64_t i) const { return begin()[i]; }
  int64_t& operator[](int64_t i) { return begin()[i]; }
  int64_t back() const { return begin()[size_ - 1]; }
  int64_t& back() { return begin()[size_ - 1]; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return begin() + size_; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return begin() + size_; }

  void push_back(int64_t value) {
    if (size_ >= Capacity) fail("a tensor can have at most ", max_rank, " dims");
    begin()[size_++] = value;
  }

  template <class Iterator>
  void append(Iterator first, Iterator last) {
    for (; first != last; ++first) {
      push_back(static_cast<int64_t>(*first));
    }
  }

  /// The entries from `first` up to `last`.
  IntList slice(int first, int last) const {
    IntList part;
    part.append(begin() + first, begin() + last);
    return part;
  }

  /// The product of the entries from `first` up to `last`, or of all.
  int64_t product(int first = 0, int last = Capacity) const {
    int64_t result = 1;
    for (int i = first; i < last && i < size_; ++i) {
      result *= begin()[i];
    }
    return result;
  }

  /// Entry `i`, or `fallback` if the list is shorter: for options that default on every axis.
  int64_t get(int i, int64_t fallback) const { return i < size_ ? begin()[i] : fallback; }

  // Entries past the size are always zero.
  bool operator==(const IntList&) const = default;

  friend Message& operator<<(Message& message, const IntList& list) {
    message << "[";
    for (int i = 0; i < list.size(); ++i) {
      message << (i > 0 ? ", " : "") << list[detail::entry_in_model_order(i, list.size())];
    }
    return message << "]";
  }

 private:
  std::array<int64_t, Capacity> values_{};
  int size_ = 0;
};

/// A tensor's dims, outermost first, or one number for each of its axes. A scalar has none.
using Shape = IntList<max_rank>;

/// Axes, pads and other options with up to two numbers for each axis.
using Ints = IntList<2 * max_rank>;

/// The number of elements. Fails on a negative dim and on a size that no memory could hold.
int64_t checked_size(const Shape& shape);

/// Turns an axis in [-rank, rank) into one in [0, rank).
inline int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail("axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// Turns an index in [-size, size) into one in [0, size).
inline int64_t normalize_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) fail("index ", index, " is out of range for size ", size);
  return index < 0 ? index + size : index;
}

/// For each of `rank` axes, 1 if `axes` names it and 0 if not. Fails on a repeated axis.
Shape axis_flags(const Ints& axes, int rank);
/// The same, but an axis may be named more than once.
Shape named_axes(const Ints& axes, int rank);

/// The size that two dims broadcast to.
inline int64_t broadcast_dim(int64_t a, int64_t b) {
  if (a != b && a != 1 && b != 1) fail("cannot broadcast dims ", a, " and ", b);
  return a == 1 ? b : a;
}

/// The shape that two shapes broadcast to, by NumPy's rules.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The step, in elements, along each axis of a dense tensor.
Shape dense_strides(const Shape& shape);

/// The steps with which a dense tensor of shape `from` reads as one of shape `to`.
Shape broadcast_strides(const Shape& from, const Shape& to);

/// a / b, rounded towards zero. Fails if b is zero.
inline int64_t truncated_div(int64_t a, int64_t b) {
  if (b == 0) fail("integer division by zero");
  return b == -1 ? static_cast<int64_t>(0 - static_cast<uint64_t>(a)) : a / b;
}

/// a / b, rounded down. Fails if b is zero.
inline int64_t floor_div(int64_t a, int64_t b) {
  const int64_t quotient = truncated_div(a, b);
  return b != -1 && quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

/// a / b, rounded up, for a >= 0 and b > 0.
constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The smaller and the larger of two dims.
constexpr int64_t min_dim(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t max_dim(int64_t a, int64_t b) { return a < b ? b : a; }

// For a model that computes its sizes in another type than int64.

/// A size that the model takes for an int32. Fails if it is too large for that.
inline int64_t int32_dim(int64_t size) {
  if (size > INT32_MAX) fail("the model holds its sizes in int32, which cannot hold ", size);
  return size;
}

constexpr int64_t wrap_to_int32(int64_t a) { return static_cast<int32_t>(a); }
constexpr int64_t round_to_float(int64_t a) { return static_cast<int64_t>(static_cast<float>(a)); }
constexpr int64_t round_to_double(int64_t a) {
  return static_cast<int64_t>(static_cast<double>(a));
}

inline double dim_ratio(int64_t a, int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

/// A ratio rounded towards zero, down or up. These fail on a division by zero.
int64_t truncated_dim(double ratio);
int64_t floor_dim(double ratio);
int64_t ceil_dim(double ratio);

}  // namespace onnxconv
