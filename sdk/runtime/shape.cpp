#include "onnxconv/runtime/shape.hpp"

#include <cmath>

namespace onnxconv {

ONNXCONV_SHARED int64_t checked_size(const Shape& shape) {
  // Far above any memory, and low enough that sizes in bytes and strides cannot overflow.
  constexpr int64_t limit = int64_t{1} << 48;
  int64_t bound = 1;
  bool is_empty = false;
  for (const int64_t dim : shape) {
    if (dim <= 0) [[unlikely]] {
      if (dim < 0) fail("the shape ", shape, " has a negative dim");
      is_empty = true;
    } else if (__builtin_mul_overflow(bound, dim, &bound) || bound > limit) [[unlikely]] {
      fail("the shape ", shape, " is too large");
    }
  }
  return is_empty ? 0 : bound;
}

ONNXCONV_SHARED Shape axis_flags(const Ints& axes, int rank) {
  Shape flags = Shape::filled(rank, 0);
  for (const int64_t axis : axes) {
    if (flags[normalize_axis(axis, rank)]++ != 0) fail("the axes ", axes, " repeat an axis");
  }
  return flags;
}

ONNXCONV_SHARED Shape named_axes(const Ints& axes, int rank) {
  Shape flags = Shape::filled(rank, 0);
  for (const int64_t axis : axes) {
    flags[normalize_axis(axis, rank)] = 1;
  }
  return flags;
}

ONNXCONV_SHARED Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const int skipped = result.size() - shorter.size();
  for (int i = 0; i < shorter.size(); ++i) {
    int64_t& dim = result[skipped + i];
    if (dim == 1) {
      dim = shorter[i];
    } else if (shorter[i] != 1 && shorter[i] != dim) {
      fail("cannot broadcast the shapes ", a, " and ", b);
    }
  }
  return result;
}

ONNXCONV_SHARED Shape dense_strides(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = 1;
  for (int i = shape.size() - 1; i >= 0; --i) {
    strides[i] = stride;
    stride *= shape[i];
  }
  return strides;
}

ONNXCONV_SHARED Shape broadcast_strides(const Shape& from, const Shape& to) {
  const int skipped = to.size() - from.size();
  if (skipped < 0) fail("cannot broadcast the shape ", from, " to ", to);
  Shape strides = Shape::filled(to.size(), 0);
  int64_t stride = 1;
  for (int i = from.size() - 1; i >= 0; --i) {
    if (from[i] == 1) continue;
    if (from[i] != to[skipped + i]) fail("cannot broadcast the shape ", from, " to ", to);
    strides[skipped + i] = stride;
    stride *= from[i];
  }
  return strides;
}

ONNXCONV_SHARED int64_t truncated_dim(double ratio) {
  if (!(std::abs(ratio) < 0x1p63)) fail("a size is divided by zero");
  return static_cast<int64_t>(ratio);
}

ONNXCONV_SHARED int64_t floor_dim(double ratio) { return truncated_dim(std::floor(ratio)); }
ONNXCONV_SHARED int64_t ceil_dim(double ratio) { return truncated_dim(std::ceil(ratio)); }

}  // namespace onnxconv
