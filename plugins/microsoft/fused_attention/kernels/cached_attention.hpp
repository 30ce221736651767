// Causal attention over a cache of [batch, heads, room, size], which may have room to spare and
// whose items may be filled to different lengths. `starts` holds each item's length before the
// call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/lengthen.hpp"

namespace onnxconv {

/// Fails unless each item's `added` positions fit into a cache with that much room.
void check_cache_starts(const View<int64_t>& starts, int64_t batch, int64_t added, int64_t room);

struct CacheOptions {
  int64_t heads = 1;
  /// The cache grows if it has less room than this.
  int64_t length = 0;
};

// onnxconv-names: update_cache(_, _, starts) -> cache
/// Writes `fresh`, which is [batch, length, heads * size], into the cache. One that was moved in
/// and has the room is updated in place. Otherwise it grows or is copied, with zeros after the new
/// positions.
template <class T>
Tensor<T> update_cache(Context& ctx, std::type_identity_t<View<T>> cache, View<T> fresh,
                       View<int64_t> starts, const CacheOptions& options) {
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
  check_cache_starts(starts, batch, added, room);
  for (const int64_t start : starts) {
    if (start > held) fail("the cache holds ", held, " positions, not ", start);
  }
  const bool in_place = room == held && cache.buffer().unique();
  Tensor<T> result = cache.present() ? lengthen(ctx, std::move(cache), 2, room - held)
                                     : ctx.allocate<T>({batch, heads, room, size});
  if (result.size() == 0) return result;
  const double cost = 0.1 * static_cast<double>(added * size);
  ctx.parallel_for(batch * heads, cost, [&](int64_t begin, int64_t end) {
    for (int64_t head = begin; head < end; ++head) {
      const int64_t item = head / heads;
      T* rows = result.data() + head * room * size;
      T* to = rows + starts[item] * size;
      for (int64_t token = item * added; token < (item + 1) * added; ++token) {
        to = std::copy_n(fresh.data() + (token * heads + head % heads) * size, size, to);
      }
      if (!in_place) std::fill(to, rows + room * size, T{});
    }
  });
  return result;
}

/// Moves the last `kept` of each item's `held` positions to the front of a cache with that much
/// room.
template <class T>
View<T> slide_cache(Context& ctx, View<T> cache, View<int64_t> held, View<int64_t> kept,
                    int64_t room) {
  const int64_t size = cache.dim(3);
  if (cache.dim(2) == room && std::equal(held.begin(), held.end(), kept.begin())) return cache;
  const Tensor<T> result = cache.dim(2) == room
                               ? ctx.reuse(cache)
                               : ctx.allocate_output<T>({cache.dim(0), cache.dim(1), room, size});
  for (int64_t head = 0; head < cache.shape().product(0, 2); ++head) {
    const int64_t item = head / cache.dim(1);
    const T* const end = cache.data() + (head * cache.dim(2) + held[item]) * size;
    T* const rows = result.data() + head * room * size;
    std::memmove(rows, end - kept[item] * size, static_cast<size_t>(kept[item] * size) * sizeof(T));
    std::fill(rows + kept[item] * size, rows + room * size, T{});
  }
  return result;
}

struct CachedAttentionOptions {
  /// The heads of the query.
  int64_t heads = 1;
  /// 1 / sqrt(size) if 0.
  float scale = 0;
  /// If positive, each score becomes softcap * tanh(score / softcap).
  float softcap = 0;
  /// Added to the scores: [batch or 1, heads or 1, queries, keys].
  View<float> bias = {};
  /// If positive, how many positions a query sees, its own included.
  int64_t window = -1;
  /// If given, a query also sees the positions after its own, up to each item's end.
  View<int64_t> ends = {};
  /// For each head, the score of one more key, whose value is zero.
  View<float> sinks = {};
};

// onnxconv-names: cached_attention(query, keys, values, starts) -> attended
/// The query and the result are [batch, length, heads * size].
Tensor<float> cached_attention(Context& ctx, View<float> query, View<float> keys,
                               View<float> values, View<int64_t> starts,
                               const CachedAttentionOptions& options);

}  // namespace onnxconv
