// Adds entries at the ends of any axes, or with negative pads removes them.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>

#include "onnxconv/runtime/strided.hpp"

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
  bool changes = false;

  // The input's entry for one of the result, or -1 for the constant.
  int64_t source(int64_t entry, PadMode mode) const;
};

struct Padding {
  Padding(const Shape& input, const Ints& pads, const Ints& named, PadMode mode);

  // Rows of the result that come from neighbouring rows of the input, or are all constant.
  struct Band {
    int64_t source;  // the input's offset for the first, or -1 for the constant
    int64_t rows;
  };
  // The band from a row of the result on. Rows start at the last axis that changes.
  Band band_from(int64_t row) const;
  // The input's entries for the padding of a row: that before, and then that after.
  void find_border(int64_t* sources) const;
  int64_t border_size() const { return shape[last] - axes[last].kept; }

  PadMode mode;
  Shape shape;
  Shape strides;
  std::array<PaddedAxis, max_rank> axes{};
  int last = -1;
  int64_t input_row = 0;
};

// Writes `count` entries of padding in each row. Without sources, they are the constant.
template <class T>
void pad_border(const Padding& padding, int64_t rows, const T* from, const int64_t* sources,
                int64_t count, const T& value, T* to) {
  const int64_t run = padding.strides[padding.last];
  const int64_t length = padding.shape[padding.last] * run;
  // A narrow border goes down its columns, and a wide one along its rows.
  if (sources == nullptr && count * run < rows) {
    for (int64_t i = 0; i < count * run; ++i) {
      copy_runs(&value, 0, to + i, length, rows, 1);
    }
  } else if (sources == nullptr) {
    for (int64_t row = 0; row < rows; ++row) {
      copy_runs(&value, 0, to + row * length, 1, count * run, 1);
    }
  } else if (count < rows) {
    for (int64_t i = 0; i < count; ++i) {
      copy_runs(from + sources[i] * run, padding.input_row, to + i * run, length, rows, run);
    }
  } else {
    for (int64_t row = 0; row < rows; ++row) {
      copy_picked(from + row * padding.input_row, {sources, sources + count}, to + row * length,
                  run);
    }
  }
}

template <class T>
void pad_rows(const Padding& padding, int64_t rows, const T* from, const int64_t* sources,
              const T& value, T* to) {
  const PaddedAxis& axis = padding.axes[padding.last];
  const int64_t run = padding.strides[padding.last];
  copy_runs(from + axis.cropped * run, padding.input_row, to + axis.before * run,
            padding.shape[padding.last] * run, rows, axis.kept * run);
  pad_border(padding, rows, from, sources, axis.before, value, to);
  pad_border(padding, rows, from, sources != nullptr ? sources + axis.before : nullptr,
             padding.border_size() - axis.before, value, to + (axis.before + axis.kept) * run);
}

}  // namespace detail

// onnxconv-names: pad() -> padded
/// `pads` holds the numbers for the start of each axis, and then those for the ends.
template <class T>
View<T> pad(Context& ctx, View<T> input, const Ints& pads,
            const PadOptions<std::type_identity_t<T>>& options = {}) {
  const detail::Padding padding(input.shape(), pads, options.axes, options.mode);
  if (padding.last < 0) return input;
  Tensor<T> result = ctx.allocate<T>(padding.shape);
  if (result.size() == 0) return result;
  const int64_t length = padding.shape.product(padding.last);
  Tensor<int64_t> sources;
  if (options.mode != PadMode::constant) {
    sources = ctx.allocate<int64_t>({padding.border_size()});
    padding.find_border(sources.data());
  }
  const int64_t cached = ceil_div(4096, length);
  const double cost = 2 + 0.1 * static_cast<double>(length);
  ctx.parallel_for(result.size() / length, cost, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const detail::Padding::Band band = padding.band_from(begin);
      const int64_t rows = std::min({band.rows, cached, end - begin});
      T* target = result.data() + begin * length;
      if (band.source < 0) {
        copy_runs(&options.value, 0, target, 1, rows * length, 1);
      } else {
        detail::pad_rows(padding, rows, input.data() + band.source, sources.data(), options.value,
                         target);
      }
      begin += rows;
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
