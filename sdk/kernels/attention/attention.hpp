// Scaled dot-product attention, for float and double: softmax(scale * query * key^T + mask) *
// value.
//
// An operand of rank 4 is [batch, heads, length, size]. One of rank 3 is [batch, length, heads *
// size], as a projection gives it. Several query heads may share one head of keys and values.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

enum class ZeroRows : uint8_t {
  none,
  /// Those whose scores are all -infinity.
  masked,
  /// Those too that have a NaN or +infinity among their scores.
  undefined
};

/// The members that change the scores apply in the order in which they are listed. The bias, `keep`
/// and the mask broadcast with [batch, heads, queries, keys]. With rank 5, they are for
/// windowed attention: [1, windows, heads, queries, keys], repeated along the batch.
template <class T>
struct AttentionOptions {
  /// The heads in a query of rank 3, and in keys and values of rank 3 if those have fewer.
  int64_t heads = 1;
  int64_t key_heads = 0;
  /// Whether the operands and a result of rank 3 are [length, batch, heads * size].
  bool sequence_first = false;
  /// Whether the result has rank 3 even though the query has rank 4.
  bool merge_heads = false;

  /// 1 / sqrt(size) if not given.
  std::optional<double> scale = {};
  /// If positive, each score becomes softcap * tanh(score / softcap).
  double softcap = 0;
  /// Added to the scores.
  View<T> bias = {};
  /// Where this is false, the score is replaced by `fill`.
  View<bool> keep = {};
  double fill = -std::numeric_limits<double>::infinity();
  /// Added to the scores.
  View<T> mask = {};
  /// Whether a mask's last axis, if it is too short, hides the other keys and does not broadcast.
  bool pad_masks = false;
  /// Whether query i sees only the keys up to i + past.
  bool causal = false;
  int64_t past = 0;
  /// For each item of the batch, how many keys there are before the padding. The queries are then
  /// the last of those positions, whatever `past` is.
  View<int64_t> key_lengths = {};
  /// How many keys a query sees before its own position, and after it. Negative means all.
  int64_t left_window = -1;
  int64_t right_window = -1;
  /// For each head, the score of one more key, whose value is zero.
  View<T> sinks = {};

  /// Which queries give zeros where the formula gives NaN.
  ZeroRows zero_rows = ZeroRows::none;
};

template <class T>
using AttentionOptionsFor = std::type_identity_t<AttentionOptions<T>>;

// onnxconv-names: attention(query, key, value, keep=mask) -> attended
/// The result has the layout of the query. Keys that are masked out may go unread, so a NaN or an
/// infinity among them or their values need not spread to the result.
template <class T>
Tensor<T> attention(Context& ctx, View<T> query, View<T> key, View<T> value,
                    const AttentionOptionsFor<T>& options = {});

// onnxconv-names: self_attention(qkv, keep=mask) -> attended
/// The same for one projection of floats, of rank 3, whose last axis holds the query, the key and
/// the value.
template <class T>
Tensor<T> self_attention(Context& ctx, View<T> projection,
                         const AttentionOptionsFor<T>& options = {});

// onnxconv-names: attention_with_cache(query,_,key,_,value,keep=mask) -> attended,keys,values
/// The same after `key` and `value`, of rank 4, have joined those of a cache. It gives the result,
/// and then all the keys and the values. A cache that is moved in grows in place as it is read.
std::tuple<Tensor<float>, Tensor<float>, Tensor<float>> attention_with_cache(
    Context& ctx, View<float> query, View<float> past_key, View<float> key, View<float> past_value,
    View<float> value, const AttentionOptions<float>& options = {});

/// How far attention_scores goes.
enum class ScoreStage : uint8_t { scaled, capped, masked, normalized };

/// The matrix that attention never stores: [batch, heads, queries, keys].
template <class T>
Tensor<T> attention_scores(Context& ctx, View<T> query, View<T> key, ScoreStage stage,
                           const AttentionOptionsFor<T>& options = {});

}  // namespace onnxconv
