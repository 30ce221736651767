// The cache of keys or values that attention keeps between calls.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/vulkan_attention.hpp"
#include "onnxconv/kernels/vulkan_lengthen.hpp"

namespace onnxconv::vulkan {

/// The positions in `past`, which may be left out, and then those in `fresh`, as [batch, heads,
/// length, size]. `fresh` has that layout too, or is [batch, length, heads * size].
template <class T>
View<T> extend_cache(Context& ctx, std::type_identity_t<View<T>> past, View<T> fresh,
                     int64_t heads = 1) {
  const bool merged = fresh.rank() == 3 && heads > 0 && fresh.dim(2) % heads == 0;
  if (!merged && fresh.rank() != 4) fail("cannot split ", fresh.shape(), " into ", heads, " heads");
  if (!merged && !past.present()) return fresh;
  const auto added = attending::Heads::of(fresh, heads, false);
  const Shape& shape = added.shape;
  const int64_t kept = past.present() ? past.dim(2) : 0;
  if (past.present() && past.shape() != Shape{shape[0], shape[1], kept, shape[3]}) {
    fail("cannot extend a cache of shape ", past.shape(), " with ", shape);
  }
  const Tensor<T> result =
      past.present() ? lengthen(ctx, std::move(past), 2, shape[2]) : ctx.allocate<T>(shape);
  copy_strided(ctx, fresh, result,
               {.shape = shape,
                .from_strides = added.strides,
                .to_strides = dense_strides(result.shape()),
                .to_offset = kept * shape[3]});
  return result;
}

// onnxconv-names: attention_with_cache(query,_,key,_,value,keep=mask) -> attended,keys,values
/// Attention after `key` and `value`, of rank 4, have joined those of a cache. It gives the result,
/// and then all the keys and the values.
inline std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> attention_with_cache(
    Context& ctx, View<float> query, View<float> past_key, View<float> key, View<float> past_value,
    View<float> value, const AttentionOptions& options = {}) {
  if (past_key.rank() != 4 || past_value.rank() != 4) {
    fail("a cache cannot have the shapes ", past_key.shape(), " and ", past_value.shape());
  }
  const Tensor<float> keys = append(ctx, std::move(past_key), std::move(key), {.axis = 2});
  const Tensor<float> values = append(ctx, std::move(past_value), std::move(value), {.axis = 2});
  return {attention(ctx, std::move(query), keys, values, options), keys, values};
}

}  // namespace onnxconv::vulkan
