// Work along an axis fills its vectors from long lines, or from many lines that lie side by side.
// Lines that are neither are transposed first, which keeps their order.
#pragma once

#include "onnxconv/kernels/transpose.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv {

/// The lines of a tensor, in a layout that suits vectors.
template <class T>
struct TurnedLines {
  /// Turns dense lines of fewer than `shortest` elements, and others if fewer than `fewest` lie
  /// side by side.
  TurnedLines(Context& ctx, const View<T>& x, const Lines& given, int64_t shortest, int64_t fewest)
      : lines(given) {
    constexpr int64_t many = 32;
    const auto [outer, length, inner] = given;
    if (inner == 1 && length < shortest && outer >= many) {
      lines = {1, length, outer};
      elements = transpose(ctx, x.reshaped({1, outer, length}), {0, 2, 1});
    } else if (inner > 1 && inner < fewest && length >= many) {
      lines = {outer * inner, length, 1};
      elements = transpose(ctx, x.reshaped({outer, length, inner}), {0, 2, 1});
    }
  }

  /// A result with the shape of `elements`, back in the first layout.
  static View<T> restore(Context& ctx, View<T> result, const Shape& shape) {
    return transpose(ctx, result, {0, 2, 1}).reshaped(shape);
  }

  Lines lines;
  /// Left out if the lines stay as they were.
  View<T> elements;
};

}  // namespace onnxconv
