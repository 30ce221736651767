// The operands of attention as pointers and strides, checked and free of their layouts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "onnxconv/kernels/attention.hpp"

namespace onnxconv::detail {

/// [batch, heads, length, size], with adjacent elements along the last axis.
template <class T>
struct Heads {
  T* data = nullptr;
  int64_t batch = 0;
  int64_t heads = 0;
  int64_t length = 0;
  int64_t size = 0;
  int64_t batch_stride = 0;
  int64_t head_stride = 0;
  int64_t stride = 0;

  T* row(int64_t item, int64_t head, int64_t position) const {
    return data + item * batch_stride + head * head_stride + position * stride;
  }
};

/// One number for each score. A stride is 0 along an axis that broadcasts, and along the keys it is
/// otherwise 1.
template <class T>
struct ScoreTerm {
  const T* data = nullptr;
  /// The numbers repeat after this many items of the batch.
  int64_t period = 1;
  int64_t batch_stride = 0;
  int64_t head_stride = 0;
  int64_t query_stride = 0;
  int64_t key_stride = 0;

  /// A query's numbers, or null if there is no such term.
  const T* row(int64_t item, int64_t head, int64_t query) const {
    if (data == nullptr) return nullptr;
    return data + item % period * batch_stride + head * head_stride + query * query_stride;
  }
};

/// Keys or values that are not yet in their place: each head's `kept` rows of `past`, and then its
/// `added` rows of `fresh`. Their place may start where `past` does, if they are fetched last
/// first.
template <class T>
struct Arriving {
  T* place = nullptr;
  const T* past = nullptr;
  const T* fresh = nullptr;
  int64_t kept = 0;
  int64_t added = 0;
  int64_t size = 0;

  /// `head` counts through the batch.
  const T* past_of(int64_t head) const { return past + head * kept * size; }

  void fetch(int64_t head, int64_t first, int64_t end) const {
    T* const to = place + head * (kept + added) * size;
    for (; end > std::max(first, kept); --end) {
      std::copy_n(fresh + (head * added + end - 1 - kept) * size, size, to + (end - 1) * size);
    }
    if (end == first || to == past_of(head)) return;
    std::memmove(to + first * size, past_of(head) + first * size,
                 static_cast<size_t>((end - first) * size) * sizeof(T));
  }
};

/// See AttentionOptions for the members that have the same names there.
template <class T>
struct AttentionProblem {
  Heads<const T> query = {};
  Heads<const T> key = {};
  Heads<const T> value = {};
  Heads<T> result = {};
  T scale = 1;
  T softcap = 0;
  ScoreTerm<T> bias = {};
  ScoreTerm<bool> keep = {};
  T fill = 0;
  ScoreTerm<T> mask = {};
  /// How many keys the masks cover.
  int64_t covered_keys = 0;
  int64_t past = 0;
  const int64_t* key_lengths = nullptr;
  int64_t left_window = -1;
  /// It is 0 for causal attention.
  int64_t right_window = -1;
  const T* sinks = nullptr;
  ZeroRows zero_rows = ZeroRows::none;
  /// Only for attend_by_rows, and if `heads_stay_whole`.
  Arriving<T> arriving_keys = {};
  Arriving<T> arriving_values = {};

  /// The head of keys and values that a query head reads.
  int64_t key_head(int64_t head) const { return head / (query.heads / key.heads); }

  /// How many keys come before the position of an item's first query.
  int64_t past_of(int64_t item) const {
    return key_lengths != nullptr ? key_lengths[item] - query.length : past;
  }

  /// The keys from here on are hidden from a query, whatever the masks hold.
  int64_t visible_keys(int64_t item, int64_t position) const {
    int64_t count = covered_keys;
    if (right_window >= 0) count = std::min(count, position + past_of(item) + right_window + 1);
    if (key_lengths != nullptr) count = std::min(count, key_lengths[item]);
    return std::max(count, int64_t{0});
  }

  /// The keys before this one have left a query's window.
  int64_t first_key(int64_t item, int64_t position) const {
    if (left_window < 0) return 0;
    return std::clamp(position + past_of(item) - left_window, int64_t{0},
                      visible_keys(item, position));
  }
};

}  // namespace onnxconv::detail
