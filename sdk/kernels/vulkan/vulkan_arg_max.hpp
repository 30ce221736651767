// The positions of the largest and the smallest elements along an axis. A NaN counts as both.
#pragma once

#include <cstdint>
#include <utility>

#include "onnxconv/kernels/vulkan_reduce_lines.hpp"

namespace onnxconv::vulkan {

struct ArgMaxOptions {
  int64_t axis = 0;
  bool keep_dims = true;
  /// Among equals, takes the last in place of the first.
  bool last = false;
};

namespace reducers {

inline constexpr auto locate_floats_shader = spirv({
#include "onnxconv/kernels/vulkan_locate_floats.comp.inc"
});

/// Finds the extreme of each line, and then the first or the last position that has it.
template <class T>
View<int64_t> arg_extreme(Context& ctx, const View<T>& x, Merge which,
                          const ArgMaxOptions& options) {
  const int axis = normalize_axis(options.axis, x.rank());
  const Lines lines = Lines::along(x.shape(), axis);
  Shape shape = x.shape().slice(0, axis);
  if (options.keep_dims) shape.push_back(1);
  shape.append(x.shape().begin() + axis + 1, x.shape().end());
  if (lines.length == 0 && lines.count() > 0) {
    fail("axis ", axis_in_model(axis), " of ", x.shape(), " has no element to choose");
  }
  const View<T> extremes =
      reduce_lines(ctx, shader_for<T>(), x, lines, {.merge = which}, start_of<T>(which));
  const Shader shader = is_float<T> ? Shader(locate_floats_shader) : Shader(int64_shader);
  const Reducer locate{Term::position, options.last ? Merge::max : Merge::min};
  const int64_t start = options.last ? 0 : lines.length - 1;
  return reduce_lines(ctx, shader, x, lines, locate, start, extremes).reshaped(shape);
}

}  // namespace reducers

template <class T>
View<int64_t> arg_max(Context& ctx, View<T> x, const ArgMaxOptions& options = {}) {
  return reducers::arg_extreme(ctx, convert<reducers::Wide<T>>(ctx, std::move(x)),
                               reducers::Merge::max, options);
}

template <class T>
View<int64_t> arg_min(Context& ctx, View<T> x, const ArgMaxOptions& options = {}) {
  return reducers::arg_extreme(ctx, convert<reducers::Wide<T>>(ctx, std::move(x)),
                               reducers::Merge::min, options);
}

}  // namespace onnxconv::vulkan
