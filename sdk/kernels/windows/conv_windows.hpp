// With the channels last, a window is a few runs of the input at fixed offsets from its corner. So
// the matrix kernels read windows where they lie, and nothing is gathered.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

/// Copies the input into a frame of `zero`, with `slack` more of those after it. `image` gets the
/// frame's geometry, but keeps its `x`. `copy(first, count, to)` copies elements of the input, and
/// returns their end.
template <class T, class Copy>
Tensor<T> frame_image(Context& ctx, ConvImage& image, T zero, int64_t slack, const Copy& copy) {
  const int64_t rows = image.height.covered();
  const int64_t columns = image.width.covered();
  const int64_t size = checked_size({image.batch, rows, columns, image.inputs});
  Tensor<T> frame = ctx.allocate<T>({size + slack});
  const int64_t length = columns * image.inputs;
  const int64_t source_length = image.width.input * image.inputs;
  const int64_t left = std::min(image.width.before * image.inputs, length);
  const int64_t inside = std::min(source_length, length - left);
  const double cost = 0.04 * static_cast<double>(sizeof(T)) * static_cast<double>(length);
  ctx.parallel_for(image.batch * rows, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      T* const start = frame.data() + i * length;
      T* to = start;
      const int64_t row = i % rows - image.height.before;
      if (image.height.contains(row)) {
        to = copy((i / rows * image.height.input + row) * source_length, inside,
                  std::fill_n(to, left, zero));
      }
      std::fill(to, start + length, zero);
    }
  });
  std::fill_n(frame.data() + size, slack, zero);
  image.height.input = rows;
  image.width.input = columns;
  image.height.before = image.width.before = 0;
  return frame;
}

/// For each pixel of the result, where its window starts in an input that needs no padding.
inline Tensor<int64_t> window_corners(Context& ctx, const ConvImage& image) {
  Tensor<int64_t> corners = ctx.allocate<int64_t>({image.result_pixels()});
  const int64_t columns = image.width.output;
  const int64_t step = image.width.stride * image.inputs;
  for (int64_t i = 0; i < image.batch * image.height.output; ++i) {
    const int64_t row = i / image.height.output * image.height.input +
                        image.height.source(i % image.height.output, 0);
    const int64_t start = row * image.width.input * image.inputs;
    for (int64_t column = 0; column < columns; ++column) {
      corners[i * columns + column] = start + column * step;
    }
  }
  return corners;
}

/// Where a window's runs start, from its corner. Each row of the kernel has `per_row` of them.
inline Tensor<int64_t> window_runs(Context& ctx, const ConvImage& image, int64_t per_row) {
  Tensor<int64_t> runs = ctx.allocate<int64_t>({image.height.kernel * per_row});
  for (int64_t i = 0; i < runs.size(); ++i) {
    const int64_t row = i / per_row * image.height.dilation;
    runs[i] = (row * image.width.input + i % per_row * image.width.dilation) * image.inputs;
  }
  return runs;
}

}  // namespace onnxconv
