// Causal attention over a cache of [batch, heads, room, size], which may have room to spare and
// whose items may be filled to different lengths. `starts` holds each item's length before the
// call. All lengths are on the host.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/vulkan_attention.hpp"

namespace onnxconv::vulkan {

inline constexpr auto update_cache_shader = spirv({
#include "onnxconv/kernels/vulkan_update_cache.comp.inc"
});

/// Fails unless each item's `added` positions fit into a cache with that much room. Gives the
/// latest start.
inline int64_t checked_cache_starts(const onnxconv::View<int64_t>& starts, int64_t batch,
                                    int64_t added, int64_t room) {
  if (starts.size() != batch) fail("a batch of ", batch, " has ", starts.size(), " lengths");
  int64_t latest = 0;
  for (const int64_t start : starts) {
    if (start < 0) fail("new keys cannot start at the position ", start);
    if (start > room - added) {
      fail("a cache of ", room, " positions has no room for ", added, " more after ", start);
    }
    latest = max_dim(latest, start);
  }
  return latest;
}

struct CacheOptions {
  int64_t heads = 1;
  /// The cache grows if it has less room than this.
  int64_t length = 0;
};

// onnxconv-names: update_cache(_, _, starts) -> cache
/// Writes `fresh`, which is [batch, length, heads * size], into the cache. One that was moved in
/// and has the room is updated in place. Otherwise it is copied, with zeros after the new
/// positions.
template <class T>
Tensor<T> update_cache(Context& ctx, std::type_identity_t<View<T>> cache, View<T> fresh,
                       onnxconv::View<int64_t> starts, const CacheOptions& options) {
  const int64_t heads = options.heads;
  if (fresh.rank() != 3 || heads < 1 || fresh.dim(2) % heads != 0) {
    fail("cannot split ", fresh.shape(), " into ", heads, " heads");
  }
  const int64_t batch = fresh.dim(0);
  const int64_t added = fresh.dim(1);
  const int64_t size = fresh.dim(2) / heads;
  const int64_t held = cache.present() ? cache.dim(2) : 0;
  if (cache.present() && cache.shape() != Shape{batch, heads, held, size}) {
    fail("cannot add ", fresh.shape(), " to a cache of shape ", cache.shape());
  }
  const int64_t room = max_dim(held, options.length);
  const int64_t start = checked_cache_starts(starts, batch, added, room);
  if (start > held) fail("the cache holds ", held, " positions, not ", start);
  const bool in_place = room == held && cache.is_unique();
  Tensor<T> result = in_place ? ctx.writable(std::exchange(cache, {}))
                              : ctx.allocate<T>({batch, heads, room, size});
  View<int64_t> own_starts;
  if (std::count(starts.begin(), starts.end(), start) < batch)
    own_starts = ctx.upload_later(starts);

  struct Parameters {
    Int count, heads, rows, room, held, added, size, start, has_starts, in_place;
  };
  const int64_t bytes = size * result.width();
  const int64_t units = bytes / (bytes % 16 == 0 ? 16 : 2);
  const int64_t rows = in_place ? added : room;
  const int64_t count = batch * heads * rows * units;
  ctx.dispatch({.shader = update_cache_shader,
                .constants = {bytes % 16 == 0},
                .groups = ctx.groups_for(count),
                .writes = {result},
                .reads = {cache, fresh, own_starts}},
               Parameters{count, heads, rows, room, held, added, units, start, own_starts.present(),
                          in_place});
  return result;
}

/// Moves the last `kept` of each item's `held` positions to the front of a cache with that much
/// room.
template <class T>
View<T> slide_cache(Context& ctx, View<T> cache, onnxconv::View<int64_t> held,
                    onnxconv::View<int64_t> kept, int64_t room) {
  const int64_t size = cache.dim(3);
  if (cache.dim(2) == room && std::equal(held.begin(), held.end(), kept.begin())) return cache;
  const Tensor<T> result = ctx.zeros<T>({cache.dim(0), cache.dim(1), room, size});
  for (int64_t head = 0; head < cache.shape().product(0, 2); ++head) {
    const int64_t item = head / cache.dim(1);
    const int64_t first = head * cache.dim(2) + held[item] - kept[item];
    ctx.copy(cache, first * size, result, head * room * size, kept[item] * size);
  }
  return result;
}

/// The members are those of the CPU's kernel.
struct CachedAttentionOptions {
  int64_t heads = 1;
  float scale = 0;
  float softcap = 0;
  View<float> bias = {};
  int64_t window = -1;
  onnxconv::View<int64_t> ends = {};
  View<float> sinks = {};
};

// onnxconv-names: cached_attention(query, keys, values, starts) -> attended
/// The query and the result are [batch, length, heads * size].
inline Tensor<float> cached_attention(Context& ctx, View<float> query, View<float> keys,
                                      View<float> values, onnxconv::View<int64_t> starts,
                                      const CachedAttentionOptions& options) {
  if (query.rank() != 3 || keys.rank() != 4 || values.rank() != 4 || keys.dim(0) != query.dim(0) ||
      values.dim(0) != query.dim(0)) {
    fail("cannot attend with ", query.shape(), " to ", keys.shape(), " and ", values.shape());
  }
  const int64_t batch = query.dim(0);
  const int64_t length = query.dim(1);
  const View<float>& bias = options.bias;
  if (bias.present() &&
      (bias.rank() != 4 || bias.dim(2) != length || (bias.dim(0) != 1 && bias.dim(0) != batch))) {
    fail("a bias of shape ", bias.shape(), " does not suit the query ", query.shape());
  }
  const int64_t most_keys = checked_cache_starts(starts, batch, length, keys.dim(2)) + length;
  if (bias.present() && bias.dim(3) < most_keys) {
    fail("a bias of shape ", bias.shape(), " does not cover ", most_keys, " keys");
  }
  const bool causal = !options.ends.present();
  const onnxconv::Tensor<int64_t> causal_ends = ctx.host().allocate<int64_t>({batch});
  for (int64_t item = 0; item < batch; ++item) {
    causal_ends[item] = starts[item] + length;
  }
  return attention(
      ctx, std::move(query), std::move(keys), std::move(values),
      {.heads = options.heads,
       .scale = options.scale != 0 ? std::optional<double>(options.scale) : std::nullopt,
       .softcap = options.softcap,
       .mask = bias,
       .pad_masks = true,
       .causal = causal,
       .key_lengths = causal ? onnxconv::View<int64_t>(causal_ends) : options.ends,
       .left_window = options.window > 0 ? options.window - 1 : -1,
       .sinks = options.sinks});
}

}  // namespace onnxconv::vulkan
