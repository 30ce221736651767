// The size of a resized axis, for the kernel and for shape inference alike.
#pragma once

#include <cmath>
#include <cstdint>

namespace onnxconv::resizing {

/// A scale that is a whole number of these parts multiplies a size exactly.
inline constexpr int64_t scale_parts = 1024;

inline bool is_exact(float scale) { return std::floor(scale * scale_parts) == scale * scale_parts; }

/// Far above any tensor's size, and safe to convert.
inline int64_t bounded_size(double size) { return static_cast<int64_t>(std::fmin(size, 0x1p60)); }

/// Any other scale stands for a decimal such as 0.7, so the product is rounded as the scale was.
inline int64_t scaled_size(int64_t size, float scale) {
  const double product = static_cast<double>(size) * scale;
  return bounded_size(is_exact(scale) ? product : static_cast<float>(product));
}

/// One scale for all axes, as a fraction, when the aspect ratio is kept.
struct CommonScale {
  double to = 0;
  double from = 0;

  /// Takes the scale of another axis, if it is the first or goes further in the given direction.
  void consider(int64_t wanted, int64_t size, bool smallest) {
    const double excess = static_cast<double>(wanted) * from - to * static_cast<double>(size);
    if (size > 0 && (from == 0 || (smallest ? excess < 0 : excess > 0))) {
      *this = {static_cast<double>(wanted), static_cast<double>(size)};
    }
  }
  int64_t apply(int64_t size) const {
    return size == 0 ? 0 : bounded_size(static_cast<double>(size) * to / from + 0.5);
  }
};

}  // namespace onnxconv::resizing
