#include "onnxconv/kernels/resize_axes.hpp"

#include "onnxconv/kernels/resize_sizes.hpp"

namespace onnxconv::resizing {
namespace {

Ints chosen_axes(const Ints& given, int rank) {
  axis_flags(given, rank);
  Ints axes;
  for (int i = 0; i < (given.empty() ? rank : given.size()); ++i) {
    axes.push_back(normalize_axis(given.get(i, i), rank));
  }
  return axes;
}

void check_counts(const ResizeOptions& options, int axes) {
  const int scales = options.scales.size;
  if (scales + options.sizes.size() != axes || (scales != 0 && scales != axes)) {
    fail("resize needs either scales or sizes for ", axes, " axes, but has ", scales,
         " scales and ", options.sizes.size(), " sizes");
  }
  const int bounds = options.roi.size;
  if (options.grid == ResizeGrid::tf_crop_and_resize && bounds != 0 && bounds != 2 * axes) {
    fail("resize needs a roi of ", 2 * axes, " numbers, but has ", bounds);
  }
}

void use_scales(const ResizeNumbers& scales, const Ints& chosen, Axes& axes) {
  for (int i = 0; i < chosen.size(); ++i) {
    const float scale = scales.values[i];
    if (!std::isfinite(scale) || scale <= 0)
      fail("the scale of axis ", axis_in_model(chosen[i]), " is not positive");
    Axis& axis = axes.each[chosen[i]];
    axis.scale = scale;
    axis.output = scaled_size(axis.input, scale);
  }
}

void use_sizes(const ResizeOptions& options, const Ints& chosen, Axes& axes) {
  CommonScale common;
  for (int i = 0; i < chosen.size(); ++i) {
    if (options.sizes[i] < 0) fail("cannot resize to the sizes ", options.sizes);
    common.consider(options.sizes[i], axes.each[chosen[i]].input,
                    options.aspect == ResizeAspect::not_larger);
  }
  const bool stretch = options.aspect == ResizeAspect::stretch;
  for (int i = 0; i < chosen.size(); ++i) {
    Axis& axis = axes.each[chosen[i]];
    axis.output = stretch ? options.sizes[i] : common.apply(axis.input);
    if (axis.input == 0) continue;
    axis.scale = stretch ? static_cast<double>(axis.output) / static_cast<double>(axis.input)
                         : common.to / common.from;
  }
}

}  // namespace

ONNXCONV_SHARED Axes::Axes(const Shape& input, const ResizeOptions& options) : shape(input) {
  for (int i = 0; i < input.size(); ++i) {
    each[i] = {.input = input[i], .output = input[i]};
  }
  const Ints chosen = chosen_axes(options.axes, input.size());
  check_counts(options, chosen.size());
  if (options.sizes.empty()) {
    use_scales(options.scales, chosen, *this);
  } else {
    use_sizes(options, chosen, *this);
  }
  for (int i = 0; i < chosen.size(); ++i) {
    Axis& axis = each[chosen[i]];
    shape[chosen[i]] = axis.output;
    if (options.grid != ResizeGrid::tf_crop_and_resize || options.roi.size == 0) continue;
    axis.start = options.roi.values[i];
    axis.end = options.roi.values[i + chosen.size()];
  }
  if (checked_size(shape) > 0 && input.product() == 0) fail("cannot resize ", input, " to ", shape);
}

template <class Real>
Real Axis::source(int64_t position, ResizeGrid grid) const {
  constexpr Real half = 0.5;
  const auto x = static_cast<Real>(position);
  const auto ratio = static_cast<Real>(scale);
  const auto last = static_cast<Real>(input - 1);
  // The result's length before it was rounded down.
  const double unrounded = scale * static_cast<double>(input);
  const bool whole = std::abs(unrounded - static_cast<double>(output)) < 1e-6 * unrounded;
  const Real length = whole ? static_cast<Real>(output) : static_cast<Real>(unrounded);
  switch (grid) {
    case ResizeGrid::half_pixel:
      break;
    case ResizeGrid::half_pixel_symmetric:
      return (last + 1) / 2 * (1 - static_cast<Real>(output) / length) + (x + half) / ratio - half;
    case ResizeGrid::pytorch_half_pixel:
      if (output == 1) return 0;
      break;
    case ResizeGrid::align_corners:
      return output == 1 ? 0 : x * last / static_cast<Real>(output - 1);
    case ResizeGrid::asymmetric:
      return x / ratio;
    case ResizeGrid::tf_half_pixel_for_nn:
      return (x + half) / ratio;
    case ResizeGrid::tf_crop_and_resize:
      if (output == 1) return half * (start + end) * last;
      return start * last + x * (end - start) * last / static_cast<Real>(output - 1);
  }
  return (x + half) / ratio - half;
}

template float Axis::source(int64_t, ResizeGrid) const;
template double Axis::source(int64_t, ResizeGrid) const;

ONNXCONV_SHARED bool Axis::is_outside(int64_t position, ResizeGrid grid) const {
  if (grid != ResizeGrid::tf_crop_and_resize) return false;
  // A crop that ends on the edge must not fall off it by a rounding error.
  const auto last = static_cast<double>(input - 1);
  const double slack = 2e-7 * last;
  const auto x = source<double>(position, grid);
  return std::isnan(x) || x < -slack || x > last + slack;
}

}  // namespace onnxconv::resizing
