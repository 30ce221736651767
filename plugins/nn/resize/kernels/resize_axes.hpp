// The options of a resize, and what they mean for each axis.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// How a position in the result maps to one in the input. The ONNX standard gives the formulas.
enum class ResizeGrid : uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_half_pixel_for_nn,
  tf_crop_and_resize,
};

/// Which element is nearest. `by_scale` is `floor` on an axis that grows, and `ceil` on others.
enum class ResizeRounding : uint8_t {
  round_prefer_floor,
  round_prefer_ceil,
  floor,
  ceil,
  by_scale
};

/// Whether `sizes` are met exactly, or bound a result that keeps the aspect ratio.
enum class ResizeAspect : uint8_t { stretch, not_larger, not_smaller };

/// Up to two numbers for each axis, written out or read from a tensor.
struct ResizeNumbers {
  ResizeNumbers() = default;
  ResizeNumbers(std::initializer_list<float> list) { assign(list); }
  template <class T>
  ResizeNumbers(const View<T>& tensor) {
    assign(tensor);
  }

  std::array<float, size_t{2} * max_rank> values{};
  int size = 0;

 private:
  template <class Range>
  void assign(const Range& range) {
    for (const auto number : range) {
      if (size == 2 * max_rank) fail("resize has more scales or bounds than a tensor has axes");
      values[size++] = static_cast<float>(number);
    }
  }
};

struct ResizeOptions {
  /// Exactly one of these two has an entry for each of `axes`.
  ResizeNumbers scales{};
  Ints sizes{};
  /// All, by default.
  Ints axes{};
  ResizeAspect aspect = ResizeAspect::stretch;
  ResizeGrid grid = ResizeGrid::half_pixel;
  /// For tf_crop_and_resize: the starts and then the ends of the crop, and what lies outside.
  ResizeNumbers roi{};
  float outside = 0;
  /// For resize_nearest.
  ResizeRounding rounding = ResizeRounding::round_prefer_floor;
  /// For resize_cubic.
  float cubic_a = -0.75F;
  /// Taps past the edge count for nothing, where otherwise they repeat the edge.
  bool exclude_outside = false;
  /// Widens the filter on an axis that shrinks.
  bool antialias = false;
};

namespace resizing {

struct Axis {
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  float start = 0;
  float end = 1;

  bool changes() const { return scale != 1 || output != input || start != 0 || end != 1; }
  /// The position in the input of a position in the result. Exists for float and double.
  template <class Real>
  Real source(int64_t position, ResizeGrid grid) const;
  /// Whether a position in the result lies outside the input, which only a crop allows.
  bool is_outside(int64_t position, ResizeGrid grid) const;
};

struct Axes {
  Axes(const Shape& input, const ResizeOptions& options);

  /// Of the result.
  Shape shape;
  std::array<Axis, max_rank> each;
};

}  // namespace resizing
}  // namespace onnxconv
