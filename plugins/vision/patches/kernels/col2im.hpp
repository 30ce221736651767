// Adds overlapping patches up into images.
#pragma once

#include <utility>

#include "onnxconv/kernels/overlap_add.hpp"

namespace onnxconv {

struct Col2ImOptions {
  Ints strides = {};
  Ints dilations = {};
  Ints pads = {};
  static constexpr ConvPadding padding = ConvPadding::given;
};

/// x is [N, C * taps, patches], and the result is [N, C, image...].
template <class T>
View<T> col2im(Context& ctx, View<T> x, const Shape& image, const Shape& block,
               const Col2ImOptions& options = {}) {
  checked_size(image);
  const int64_t taps = checked_size(block);
  const SlidingWindows windows(image, block, options);
  const int64_t patches = checked_size(windows.grid());
  if (x.rank() != 3 || x.dim(1) % taps != 0 || x.dim(2) != patches) {
    fail("Col2Im needs ", patches, " patches of ", block, ", but got ", x.shape());
  }
  const View<Compute<T>> terms = convert<Compute<T>>(ctx, std::move(x));
  return convert<T>(ctx,
                    overlap_add(ctx, windows, terms.data(), terms.dim(0), terms.dim(1) / taps));
}

}  // namespace onnxconv
