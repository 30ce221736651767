// Scatters that leave the mean of each element and its updates. Integers round down.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/indexing.hpp"

namespace onnxconv {
namespace detail {

// Takes each term's share by itself, so that no sum overflows. `visit(body)` calls `body(update,
// offset)` for each update.
template <class T, class Visit>
Tensor<T> scatter_mean(Context& ctx, View<T> data, const View<T>& updates, const Visit& visit) {
  using Share = std::conditional_t<is_float<T>, double,
                                   std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  struct Mean {
    Share count = 1;
    Share whole = 0;
    Share rest = 0;

    void add(Share term) {
      whole += term / count;
      if constexpr (!is_float<T>) rest += term % count;
    }
  };
  const Tensor<Mean> means = ctx.filled(data.shape(), Mean());
  visit([&](int64_t, int64_t offset) { ++means[offset].count; });
  visit([&](int64_t i, int64_t offset) { means[offset].add(static_cast<Share>(updates[i])); });
  Tensor<T> result = ctx.writable(std::move(data));
  for (int64_t i = 0; i < result.size(); ++i) {
    Mean mean = means[i];
    if (mean.count == 1) continue;
    mean.add(static_cast<Share>(result[i]));
    if constexpr (!is_float<T>) {
      mean.whole += floor_div(static_cast<int64_t>(mean.rest), static_cast<int64_t>(mean.count));
    }
    result[i] = static_cast<T>(mean.whole);
  }
  return result;
}

}  // namespace detail

template <class T, class Index>
Tensor<T> scatter_elements_mean(Context& ctx, View<T> data, View<Index> indices, View<T> updates,
                                IndexingOptions options = {}) {
  const Shape shape = data.shape();
  detail::check_updates(updates.shape(), indices.shape());
  return detail::scatter_mean(ctx, std::move(data), updates, [&](const auto& body) {
    detail::visit_elements(shape, indices, options.axis, body);
  });
}

template <class T, class Index>
Tensor<T> scatter_nd_mean(Context& ctx, View<T> data, View<Index> indices, View<T> updates) {
  const Shape shape = data.shape();
  detail::check_updates(updates.shape(), detail::slices_shape(shape, indices.shape(), 0));
  return detail::scatter_mean(ctx, std::move(data), updates, [&](const auto& body) {
    detail::visit_slices(shape, indices, 0, [&](int64_t position, int64_t offset, int64_t size) {
      for (int64_t i = 0; i < size; ++i) {
        body(position + i, offset + i);
      }
    });
  });
}

}  // namespace onnxconv
