// The positions of the largest and the smallest elements along an axis. A NaN counts as both.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onnxconv/kernels/reduce_lines.hpp"
#include "onnxconv/kernels/turned_lines.hpp"

namespace onnxconv {

struct ArgMaxOptions {
  int64_t axis = 0;
  bool keep_dims = true;
  /// Among equals, takes the last in place of the first.
  bool last = false;
};

namespace reducers {

// Without a branch, so that the compiler vectorises the loops below.
template <class T>
bool is_extreme(T element, T extreme) {
  return static_cast<bool>(int{element == extreme} | int{is_nan(element)});
}

/// The position of a dense line's extreme, which is known to be there.
template <class T>
int64_t locate(const T* x, int64_t length, T extreme, bool last) {
  constexpr int block = 32;
  const auto holds_it = [=](const T* run) {
    int found = 0;
    for (int i = 0; i < block; ++i) {
      found |= is_extreme(run[i], extreme) ? 1 : 0;
    }
    return found != 0;
  };
  int64_t passed = 0;
  while (passed + block < length && !holds_it(x + (last ? length - passed - block : passed))) {
    passed += block;
  }
  int64_t k = last ? length - 1 - passed : passed;
  while (!is_extreme(x[k], extreme)) {
    k += last ? -1 : 1;
  }
  return k;
}

inline constexpr int64_t most_across = 1024;

/// The same for up to `most_across` lines that lie side by side. A Position must hold their length.
template <class Position, class T>
void locate_across(const T* x, const T* extremes, const Lines lines, int64_t count, bool last,
                   int64_t* positions) {
  std::array<Position, most_across> found;
  std::fill_n(found.begin(), count, 0);
  for (int64_t n = 0; n < lines.length; ++n) {
    const auto k = static_cast<Position>(last ? n : lines.length - 1 - n);
    const T* row = x + k * lines.inner;
    for (int64_t i = 0; i < count; ++i) {
      found[i] = detail::pick(is_extreme(row[i], extremes[i]), k, found[i]);
    }
  }
  std::copy_n(found.begin(), count, positions);
}

/// The position of the extreme in each line. No line may be empty.
template <class Reducer, class T>
void locate_extremes(Context& ctx, const View<T>& input, const Lines& given, bool last,
                     int64_t* positions) {
  const TurnedLines<T> turned(ctx, input, given, 48, 8);
  const Lines& lines = turned.lines;
  const T* const x = turned.elements.present() ? turned.elements.data() : input.data();
  const Tensor<T> extremes = reduce_lines<Reducer>(ctx, x, lines);
  const auto across =
      lines.length <= INT32_MAX ? locate_across<int32_t, T> : locate_across<int64_t, T>;
  const double cost = 0.3 * static_cast<double>(lines.length);
  ctx.parallel_for(lines.count(), cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; lines.inner == 1 && i < end; ++i) {
      positions[i] = locate(x + i * lines.length, lines.length, extremes[i], last);
    }
    while (lines.inner > 1 && begin < end) {
      const int64_t count = std::min({end - begin, lines.inner - begin % lines.inner, most_across});
      across(x + lines.start(begin), &extremes[begin], lines, count, last, positions + begin);
      begin += count;
    }
  });
}

template <class Reducer, class T>
Tensor<int64_t> arg_extreme(Context& ctx, const View<T>& x, const ArgMaxOptions& options) {
  const int axis = normalize_axis(options.axis, x.rank());
  const Lines lines = Lines::along(x.shape(), axis);
  Shape shape = x.shape().slice(0, axis);
  if (options.keep_dims) shape.push_back(1);
  shape.append(x.shape().begin() + axis + 1, x.shape().end());
  Tensor<int64_t> result = ctx.allocate<int64_t>(shape);
  if (result.size() == 0) return result;
  if (lines.length == 0)
    fail("axis ", axis_in_model(axis), " of ", x.shape(), " has no element to choose");
  locate_extremes<Reducer>(ctx, x, lines, options.last, result.data());
  return result;
}

}  // namespace reducers

template <class T>
Tensor<int64_t> arg_max(Context& ctx, View<T> x, const ArgMaxOptions& options = {}) {
  return reducers::arg_extreme<reducers::Max>(ctx, convert<Compute<T>>(ctx, x), options);
}

template <class T>
Tensor<int64_t> arg_min(Context& ctx, View<T> x, const ArgMaxOptions& options = {}) {
  return reducers::arg_extreme<reducers::Min>(ctx, convert<Compute<T>>(ctx, x), options);
}

}  // namespace onnxconv
