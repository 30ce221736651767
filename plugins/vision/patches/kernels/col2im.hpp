// Adds overlapping patches up into images.
#pragma once

#include <type_traits>

#include "onnxconv/kernels/patch_layout.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct Col2ImOptions {
  Ints strides = {};
  Ints dilations = {};
  Ints pads = {};
};

namespace detail {

// Adds one tap of a row of patches, which starts at patch `first`, to the image.
template <class T>
void add_patch_row(const PatchLayout& layout, int64_t first, int64_t tap, const T* row, T* image) {
  // Integers are summed without a sign, so that overflow wraps.
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const Shape start = layout.source(first, tap);
  int64_t line = 0;
  for (int axis = 0; axis + 1 < start.size(); ++axis) {
    if (!layout.axes[axis].contains(start[axis])) return;
    line = line * layout.axes[axis].input + start[axis];
  }
  const ConvAxis& last = layout.axes[start.size() - 1];
  for (int64_t i = 0; i < last.output; ++i) {
    const int64_t column = start.back() + i * last.stride;
    if (!last.contains(column)) continue;
    T& pixel = image[line * last.input + column];
    pixel = static_cast<T>(static_cast<Sum>(pixel) + static_cast<Sum>(row[i]));
  }
}

}  // namespace detail

/// x is [N, C * taps, patches], and the result is [N, C, image...].
template <class T>
View<T> col2im(Context& ctx, View<T> x, const Shape& image, const Shape& block,
               const Col2ImOptions& options = {}) {
  using Wide = Compute<T>;
  const int64_t pixels = checked_size(image);
  const int64_t taps = checked_size(block);
  const PatchLayout layout(image, block, options);
  const int64_t patches = checked_size(layout.patches);
  if (x.rank() != 3 || x.dim(1) % taps != 0 || x.dim(2) != patches) {
    fail("Col2Im needs ", patches, " patches of ", block, ", but got ", x.shape());
  }
  Shape shape{x.dim(0), x.dim(1) / taps};
  shape.append(image.begin(), image.end());
  Tensor<Wide> y = ctx.filled<Wide>(shape, Wide{0});
  const View<Wide> columns = convert<Wide>(ctx, std::move(x));
  const double cost = static_cast<double>(taps) * static_cast<double>(patches);
  ctx.parallel_for(shape.product(0, 2), cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin * taps; row < end * taps; ++row) {
      for (int64_t first = 0; first < patches; first += layout.patches.back()) {
        detail::add_patch_row(layout, first, row % taps, columns.data() + row * patches + first,
                              y.data() + row / taps * pixels);
      }
    }
  });
  return convert<T>(ctx, std::move(y));
}

}  // namespace onnxconv
