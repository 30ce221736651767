// Max pooling that tells where each maximum was, and the op that puts the maxima back. An index is
// a position in the whole tensor, which is [batch, channels, ...].
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "onnxconv/kernels/pool_window.hpp"
#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct UnpoolOptions {
  Ints kernel{};
  Ints strides{};
  Ints pads{};
  /// Of the result. By default, the smallest that pools to the input's shape.
  Shape shape{};
};

namespace pooling {

inline int64_t to_column_major(int64_t position, const Windows& windows) {
  int64_t within = 0;
  int64_t pixels = 1;
  for (int i = windows.rank - 1; i >= 0; --i) {
    within = within * windows.axes[i].input + position % windows.axes[i].input;
    position /= windows.axes[i].input;
    pixels *= windows.axes[i].input;
  }
  return position * pixels + within;
}

inline Shape smallest_unpooled(Shape shape, const UnpoolOptions& options) {
  const int rank = options.kernel.size();
  if (shape.size() != rank + 2) fail("cannot unpool ", shape, " with the kernel ", options.kernel);
  for (int i = 0; i < rank; ++i) {
    shape[i + 2] = (shape[i + 2] - 1) * options.strides.get(i, 1) + options.kernel[i] -
                   options.pads.get(i, 0) - options.pads.get(i + rank, 0);
  }
  return shape;
}

/// Whether pooling a tensor of `options.shape` can have given these indices.
inline bool lie_in_their_windows(const View<int64_t>& indices, const UnpoolOptions& options) {
  for (int64_t n = 0; n < indices.size(); ++n) {
    int64_t window = n;
    int64_t index = indices[n];
    for (int i = options.kernel.size() - 1; i >= 0; --i) {
      const int64_t start = window % indices.dim(i + 2) * options.strides.get(i, 1);
      const int64_t tap = index % options.shape[i + 2] + options.pads.get(i, 0) - start;
      if (tap < 0 || tap >= options.kernel[i]) return false;
      window /= indices.dim(i + 2);
      index /= options.shape[i + 2];
    }
    if (index != window) return false;
  }
  return true;
}

/// The shape in which the indices count. Given a larger result than the smallest, PyTorch and ONNX
/// Runtime count in the result, and the standard's tests count in the smallest and then pad it.
/// Indices that MaxPool gave for the result's shape lie in their windows, which tells them apart.
inline Shape indexed_shape(const View<int64_t>& indices, const UnpoolOptions& options) {
  const Shape smallest = smallest_unpooled(indices.shape(), options);
  if (options.shape.empty() || options.shape == smallest) return smallest;
  if (options.shape.size() != smallest.size()) {
    fail("cannot unpool ", indices.shape(), " to ", options.shape);
  }
  for (int i = 0; i < smallest.size(); ++i) {
    if (smallest[i] < 1 || options.shape[i] < smallest[i]) return options.shape;
  }
  return lie_in_their_windows(indices, options) ? options.shape : smallest;
}

/// Lets `count` windows each meet one more pixel, of those that lie `stride` apart from `pixel` on.
template <class T>
void keep_larger(const T* x, int64_t pixel, int64_t stride, int64_t count, T* maxima,
                 int64_t* indices) {
  for (int64_t i = 0; i < count; ++i, pixel += stride) {
    const int holds = int{x[pixel] <= maxima[i]} | int{reducers::is_nan(maxima[i])};
    const bool stays = (holds & int{indices[i] >= 0}) != 0;
    maxima[i] = detail::pick(stays, maxima[i], x[pixel]);
    indices[i] = detail::pick(stays, indices[i], pixel);
  }
}

}  // namespace pooling

/// Among equals the first wins, and a NaN beats any number.
template <class T>
std::tuple<Tensor<T>, Tensor<int64_t>> max_pool_with_indices(Context& ctx, View<T> x,
                                                             const PoolOptions& options) {
  if (options.channels_last) fail("max_pool_with_indices needs the channels on axis 1");
  const pooling::Windows windows(x.shape(), options);
  using Number = Compute<T>;
  const View<Number> numbers = convert<Number>(ctx, std::move(x));
  Tensor<Number> maxima = ctx.filled(windows.shape, reducers::Max::start<Number>);
  const Tensor<int64_t> indices = ctx.filled<int64_t>(windows.shape, -1);
  ctx.parallel_for(maxima.size(), 10, [&](int64_t begin, int64_t end) {
    windows.visit_runs(begin, end, [&](int64_t, int64_t window, int64_t pixel, int64_t count) {
      pooling::keep_larger(numbers.data(), pixel, windows.last().stride, count, &maxima[window],
                           &indices[window]);
    });
    for (int64_t i = begin; options.column_major && i < end; ++i) {
      if (indices[i] >= 0) indices[i] = pooling::to_column_major(indices[i], windows);
    }
  });
  return {ctx.writable(convert<T>(ctx, View<Number>(std::move(maxima)))), indices};
}

/// Zeros, but for each element of `x` at its index.
template <class T>
Tensor<T> max_unpool(Context& ctx, View<T> x, View<int64_t> indices, const UnpoolOptions& options) {
  if (x.shape() != indices.shape()) {
    fail("cannot unpool ", x.shape(), " with indices of the shape ", indices.shape());
  }
  const Shape indexed = pooling::indexed_shape(indices, options);
  Tensor<T> result = ctx.allocate<T>(options.shape.empty() ? indexed : options.shape);
  std::fill_n(reinterpret_cast<char*>(result.data()), result.size() * sizeof(T), char{0});
  const Shape strides = dense_strides(result.shape());
  const int64_t size = indexed.product();
  const auto place = [&](const auto& position_of) {
    T* const y = result.data();
    const T* next = x.data();
    for (const int64_t index : indices) {
      if (index < 0 || index >= size) fail("index ", index, " is out of range for ", indexed);
      y[position_of(index)] = *next++;
    }
  };
  const auto within_padding = [&](int64_t index) {
    int64_t position = 0;
    for (int axis = indexed.size() - 1; axis >= 0; --axis) {
      position += index % indexed[axis] * strides[axis];
      index /= indexed[axis];
    }
    return position;
  };
  if (result.shape() == indexed) {
    place([](int64_t index) { return index; });
  } else {
    place(within_padding);
  }
  return result;
}

}  // namespace onnxconv
