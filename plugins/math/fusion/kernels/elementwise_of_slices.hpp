// A formula over slices of one tensor's last axis, as a gate is. It reads them where they lie.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "onnxconv/runtime/elementwise.hpp"
#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {

struct SlicesOptions {
  int64_t width = 0;
};

namespace detail {

template <size_t N>
[[gnu::noinline]] Tensor<float> apply_to_slices(Context& ctx, RowFunction function,
                                                const View<float>& x,
                                                const std::array<int64_t, N>& starts,
                                                int64_t width) {
  const int64_t stride = x.dim(-1);
  for (const int64_t start : starts) {
    if (start < 0 || width < 1 || start + width > stride) {
      fail("cannot take ", width, " entries from ", start, " on out of ", x.shape());
    }
  }
  Shape shape = x.shape();
  shape.back() = width;
  Tensor<float> result = ctx.allocate<float>(shape);
  // Short rows would leave lanes empty, so a few are first gathered in the nearest cache.
  constexpr int64_t room = 768;
  const int64_t together = 4 * width <= room ? room / width : 1;
  const auto compute = [&](int64_t begin, int64_t end) {
    alignas(alignment) std::array<std::array<float, room>, N> gathered;
    for (; begin < end; begin += together) {
      const int64_t rows = std::min(together, end - begin);
      std::array<const void*, N> operands{};
      for (size_t k = 0; k < N; ++k) {
        const float* const first = x.data() + begin * stride + starts[k];
        if (rows > 1) copy_runs(first, stride, gathered[k].data(), width, rows, width);
        operands[k] = rows > 1 ? gathered[k].data() : first;
      }
      function(result.data() + begin * width, operands.data(), rows * width);
    }
  };
  ctx.parallel_for(result.size() / width, 0.3 * static_cast<double>(width), compute);
  return result;
}

}  // namespace detail

/// Applies `function`, as `elementwise` does, to the N slices of x that have these starts.
template <size_t N, class Function>
Tensor<float> elementwise_of_slices(Context& ctx, [[maybe_unused]] Function function, View<float> x,
                                    const std::array<int64_t, N>& starts, SlicesOptions options) {
  const detail::RowFunction rows = []<size_t... I>(std::index_sequence<I...>) {
    return &detail::row_function<Function, float, decltype(static_cast<float>(I))...>;
  }(std::make_index_sequence<N>{});
  return detail::apply_to_slices(ctx, rows, x, starts, options.width);
}

}  // namespace onnxconv
