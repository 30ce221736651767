// Adds entries at the ends of any axes, or with negative pads removes them.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

enum class PadMode : uint8_t { constant, reflect, edge, wrap };

template <class T>
struct PadOptions {
  /// The axes that the pads are for, if not all.
  Ints axes{};
  PadMode mode = PadMode::constant;
  T value{};
};

namespace detail {

// How one axis of the result comes from the input. Cropping comes first, and then padding.
struct PaddedAxis {
  int64_t cropped;  // entries of the input before the kept ones
  int64_t kept;
  int64_t before;  // entries of the result before the kept ones

  // The input's entry for one of the result, or -1 for the constant.
  int64_t source(int64_t entry, PadMode mode) const;
};

struct Padding {
  Padding(const Shape& input, const Ints& pads, const Ints& named, PadMode mode);
  // The input's offset for a row of the result, or -1. Rows start at the last axis that changes.
  int64_t row_source(int64_t row) const;

  PadMode mode;
  Shape shape;
  Shape strides;
  std::array<PaddedAxis, max_rank> axes{};
  int last = -1;
};

template <class T>
void pad_row(const Padding& padding, const T* from, T* to, const T& value) {
  const PaddedAxis& axis = padding.axes[padding.last];
  const int64_t run = padding.strides[padding.last];
  const auto extend = [&](int64_t begin, int64_t end) {
    if (padding.mode == PadMode::constant)
      return std::fill(to + begin * run, to + end * run, value);
    for (int64_t entry = begin; entry < end; ++entry) {
      std::copy_n(from + axis.source(entry, padding.mode) * run, run, to + entry * run);
    }
  };
  extend(0, axis.before);
  std::copy_n(from + axis.cropped * run, axis.kept * run, to + axis.before * run);
  extend(axis.before + axis.kept, padding.shape[padding.last]);
}

}  // namespace detail

/// `pads` holds the numbers for the start of each axis, and then those for the ends.
template <class T>
View<T> pad(Context& ctx, View<T> input, const Ints& pads,
            const PadOptions<std::type_identity_t<T>>& options = {}) {
  const detail::Padding padding(input.shape(), pads, options.axes, options.mode);
  if (padding.last < 0) return input;
  Tensor<T> result = ctx.allocate<T>(padding.shape);
  if (result.size() == 0) return result;
  const int64_t length = padding.shape.product(padding.last);
  const double cost = 20 + 0.1 * static_cast<double>(length);
  ctx.parallel_for(result.size() / length, cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      T* target = result.data() + row * length;
      if (const int64_t source = padding.row_source(row); source < 0) {
        std::fill_n(target, length, options.value);
      } else {
        detail::pad_row(padding, input.data() + source, target, options.value);
      }
    }
  });
  return result;
}

/// Crops or pads with zeros, equally at both ends, until the axes have the given sizes.
template <class T>
View<T> center_crop_pad(Context& ctx, View<T> input, const Shape& sizes, const Ints& axes = {}) {
  if (sizes.size() != (axes.empty() ? input.rank() : axes.size())) {
    fail("cannot crop or pad ", input.shape(), " to ", sizes);
  }
  checked_size(sizes);
  Ints pads = Ints::filled(int64_t{2} * sizes.size(), 0);
  for (int i = 0; i < sizes.size(); ++i) {
    const int64_t growth = sizes[i] - input.dim(axes.get(i, i));
    pads[i] = growth / 2;
    pads[i + sizes.size()] = growth - growth / 2;
  }
  return pad(ctx, std::move(input), pads, {.axes = axes});
}

}  // namespace onnxconv
