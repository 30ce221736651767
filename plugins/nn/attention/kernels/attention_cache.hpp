// The cache of keys or values that the Attention op keeps between calls.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/lengthen.hpp"

namespace onnxconv {

/// The positions in `past`, which may be left out, and then those in `fresh`, as [batch, heads,
/// length, size]. `fresh` has that layout too, or is [batch, length, heads * size].
template <class T>
View<T> extend_cache(Context& ctx, std::type_identity_t<View<T>> past, View<T> fresh,
                     int64_t heads = 1) {
  const bool merged = fresh.rank() == 3 && heads > 0 && fresh.dim(2) % heads == 0;
  if (!merged && fresh.rank() != 4) fail("cannot split ", fresh.shape(), " into ", heads, " heads");
  if (!merged && !past.present()) return fresh;
  Shape shape =
      merged ? Shape{fresh.dim(0), heads, fresh.dim(1), fresh.dim(2) / heads} : fresh.shape();
  const int64_t added = shape[2];
  const int64_t kept = past.present() ? past.dim(2) : 0;
  const int64_t size = shape[3];
  if (past.present() && past.shape() != Shape{shape[0], shape[1], kept, size}) {
    fail("cannot extend a cache of shape ", past.shape(), " with ", shape);
  }
  shape[2] += kept;
  Tensor<T> result =
      past.present() ? lengthen(ctx, std::move(past), 2, added) : ctx.allocate<T>(shape);
  if (result.size() == 0) return result;
  const double cost = 0.1 * static_cast<double>(added * size);
  ctx.parallel_for(shape[0] * shape[1], cost, [&](int64_t begin, int64_t end) {
    for (int64_t head = begin; head < end; ++head) {
      T* to = result.data() + (head * shape[2] + kept) * size;
      for (int64_t i = 0; i < added; ++i) {
        const int64_t row =
            merged ? (head / heads * added + i) * heads + head % heads : head * added + i;
        to = std::copy_n(fresh.data() + row * size, size, to);
      }
    }
  });
  return result;
}

}  // namespace onnxconv
