// The distinct elements of a tensor, or its distinct slices along an axis.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <tuple>

#include "onnxconv/kernels/element_order.hpp"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv {

struct UniqueOptions {
  /// Without one, the tensor counts as a vector.
  std::optional<int64_t> axis{};
  /// If false, the results come in the order of their first occurrence.
  bool sorted = true;
};

namespace sorting {

/// Negative, zero or positive, as slice `a` precedes, equals or follows slice `b`.
template <class T>
int compare_slices(const T* x, const Lines& lines, int64_t a, int64_t b) {
  for (int64_t outer = 0; outer < lines.outer; ++outer) {
    const T* first = x + (outer * lines.length + a) * lines.inner;
    const T* second = x + (outer * lines.length + b) * lines.inner;
    for (int64_t i = 0; i < lines.inner; ++i) {
      if (precedes(first[i], second[i])) return -1;
      if (precedes(second[i], first[i])) return 1;
    }
  }
  return 0;
}

/// Gives the first slice of each kind, in sorted order, and sets that of each slice in `leaders`.
template <class Precedes>
Tensor<int64_t> find_leaders(Context& ctx, const Tensor<int64_t>& leaders,
                             const Precedes& precedes) {
  const Tensor<int64_t> order = ctx.allocate<int64_t>(leaders.shape());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), precedes);
  int64_t kinds = 0;
  for (int64_t* first = order.begin(); first != order.end();) {
    int64_t* const end = std::find_if(first + 1, order.end(),
                                      [&](int64_t slice) { return precedes(*first, slice); });
    const int64_t leader = *std::min_element(first, end);
    for (; first != end; ++first) {
      leaders[*first] = leader;
    }
    order[kinds++] = leader;
  }
  return ctx.writable(order.part(0, {kinds}));
}

}  // namespace sorting

/// Gives the distinct slices, where each first occurs, which of them each slice of `x` is, and how
/// often each occurs. All NaNs count as one value.
template <class T>
std::tuple<Tensor<T>, Tensor<int64_t>, Tensor<int64_t>, Tensor<int64_t>> unique(
    Context& ctx, View<T> x, const UniqueOptions& options = {}) {
  Shape shape = options.axis ? x.shape() : Shape{x.size()};
  const int axis = normalize_axis(options.axis.value_or(0), shape.size());
  const Lines lines = Lines::along(shape, axis);
  const Tensor<int64_t> inverse = ctx.allocate<int64_t>({lines.length});
  const T* const data = x.data();
  const auto by_element = [=](int64_t a, int64_t b) { return sorting::precedes(data[a], data[b]); };
  const auto by_slice = [=](int64_t a, int64_t b) {
    return sorting::compare_slices(data, lines, a, b) < 0;
  };
  const Tensor<int64_t> firsts = lines.count() == 1
                                     ? sorting::find_leaders(ctx, inverse, by_element)
                                     : sorting::find_leaders(ctx, inverse, by_slice);
  if (!options.sorted) std::sort(firsts.begin(), firsts.end());

  shape[axis] = firsts.size();
  const Tensor<T> distinct = ctx.allocate<T>(shape);
  const Tensor<int64_t> kind_of_leader = ctx.allocate<int64_t>({lines.length});
  for (int64_t kind = 0; kind < firsts.size(); ++kind) {
    kind_of_leader[firsts[kind]] = kind;
    for (int64_t outer = 0; outer < lines.outer; ++outer) {
      std::copy_n(x.data() + (outer * lines.length + firsts[kind]) * lines.inner, lines.inner,
                  distinct.data() + (outer * firsts.size() + kind) * lines.inner);
    }
  }
  const Tensor<int64_t> counts = ctx.filled<int64_t>(firsts.shape(), 0);
  for (int64_t& entry : inverse) {
    entry = kind_of_leader[entry];
    ++counts[entry];
  }
  return {distinct, firsts, inverse, counts};
}

}  // namespace onnxconv
