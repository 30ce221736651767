// The operands of attention as offsets and strides, checked and free of their layouts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

/// Which queries give zeros where the formula gives NaN: none, those whose scores are all
/// -infinity, or those too that have a NaN or +infinity among their scores.
enum class ZeroRows : uint8_t { none, masked, undefined };

/// The members are those of the CPU's kernel. Only `key_lengths` is on the host.
struct AttentionOptions {
  int64_t heads = 1;
  int64_t key_heads = 0;
  bool sequence_first = false;
  bool merge_heads = false;
  std::optional<double> scale = {};
  double softcap = 0;
  View<float> bias = {};
  View<bool> keep = {};
  double fill = -std::numeric_limits<double>::infinity();
  View<float> mask = {};
  bool pad_masks = false;
  bool causal = false;
  int64_t past = 0;
  onnxconv::View<int64_t> key_lengths = {};
  int64_t left_window = -1;
  int64_t right_window = -1;
  View<float> sinks = {};
  ZeroRows zero_rows = ZeroRows::none;

  int64_t heads_of_keys() const { return key_heads > 0 ? key_heads : heads; }
};

namespace attending {

/// Where each row of [batch, heads, length, size] starts in its tensor.
struct Rows {
  Int offset;
  Int batch_stride;
  Int head_stride;
  Int stride;
};

/// One number for each score. They repeat after `period` items of the batch.
struct Term {
  Int period;
  Int batch_stride;
  Int head_stride;
  Int query_stride;
  Int key_stride;
};

/// The parameters of the shaders, which vulkan_attention.glsl describes.
struct Problem {
  Rows query{}, key{}, value{}, result{};
  Term bias{}, keep{}, mask{};
  Int heads, sharing_heads, queries, size, value_size;
  Int covered_keys, past, left_window, right_window, has_key_lengths, has_sinks, zero_rows;
  float scale = 1, softcap = 0, fill = 0;
  Int slabs{};
};

/// A tensor, or some of its heads, as [batch, heads, length, size].
struct Heads {
  AnyView tensor;
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  static Heads of(const AnyView& tensor, int64_t heads, bool sequence_first) {
    const Shape& shape = tensor.shape();
    const Shape strides = dense_strides(shape);
    if (shape.size() == 4) return {tensor, shape, strides};
    if (shape.size() != 3) fail("attention needs operands of rank 3 or 4, not ", shape);
    if (heads < 1 || shape[2] % heads != 0) fail("cannot split ", shape, " into ", heads, " heads");
    const int64_t size = shape[2] / heads;
    const int batch = sequence_first ? 1 : 0;
    return {tensor,
            {shape[batch], heads, shape[1 - batch], size},
            {strides[batch], size, strides[1 - batch], 1}};
  }

  int64_t batch() const { return shape[0]; }
  int64_t heads() const { return shape[1]; }
  int64_t length() const { return shape[2]; }
  int64_t size() const { return shape[3]; }

  Heads some(int64_t first, int64_t count) const {
    return {tensor, {batch(), count, length(), size()}, strides, first * strides[1]};
  }

  /// A batch or a length of 1 broadcasts.
  Rows rows() const {
    return {offset, batch() == 1 ? 0 : strides[0], strides[1], length() == 1 ? 0 : strides[2]};
  }
};

/// [batch, heads, queries, keys], which the terms may widen by broadcasting.
inline Shape shape_of_scores(const Heads& query, const Heads& key, const Heads& value,
                             const AttentionOptions& options) {
  const bool grouped =
      query.heads() == key.heads() || (key.heads() > 0 && query.heads() % key.heads() == 0);
  if (query.size() != key.size() || !grouped) {
    fail("attention cannot match the query ", query.shape, " with the key ", key.shape);
  }
  if (value.heads() != key.heads()) {
    fail("attention cannot match the key ", key.shape, " with the value ", value.shape);
  }
  Shape scores{broadcast_dim(broadcast_dim(query.batch(), key.batch()), value.batch()),
               query.heads(), query.length(), key.length()};
  const auto widen = [&](const AnyView& term) {
    if (term.rank() == 4) scores[0] = broadcast_dim(scores[0], term.dim(0));
    if (term.rank() >= 2) scores[2] = broadcast_dim(scores[2], term.dim(-2));
    if (term.rank() >= 1 && !options.pad_masks) scores[3] = broadcast_dim(scores[3], term.dim(-1));
  };
  widen(options.bias);
  widen(options.keep);
  widen(options.mask);
  if (value.length() != scores[3]) {
    fail("attention has ", scores[3], " keys but ", value.length(), " values");
  }
  return scores;
}

/// Lays a term over the scores, and shortens `covered_keys` to its length if it is to be padded.
inline Term lay_over(const AnyView& term, const Shape& scores, bool pad, Int& covered_keys) {
  if (!term.present()) return {};
  const int64_t period = term.rank() == 5 ? term.dim(1) : scores[0];
  if (period != scores[0] && (period == 0 || scores[0] % period != 0)) {
    fail("a batch of ", scores[0], " is not made of ", period, " windows");
  }
  const int64_t keys = pad && term.rank() > 0 ? min_dim(term.dim(-1), scores[3]) : scores[3];
  covered_keys = min_dim(covered_keys.value, keys);
  const Shape strides = broadcast_strides(term.shape(), {1, period, scores[1], scores[2], keys});
  return {period, strides[1], strides[2], strides[3], strides[4]};
}

/// Lengths that are all equal become parameters, and need no copy to the device.
inline void limit_keys(Problem& problem, const onnxconv::View<int64_t>& lengths,
                       const Shape& scores) {
  if (!lengths.present()) return;
  if (lengths.size() != scores[0]) {
    fail("attention needs ", scores[0], " key lengths, not ", lengths.shape());
  }
  for (const int64_t length : lengths) {
    if (length < 0 || length > scores[3]) fail("attention has ", scores[3], " keys, not ", length);
  }
  if (std::adjacent_find(lengths.begin(), lengths.end(), std::not_equal_to()) != lengths.end()) {
    problem.has_key_lengths = 1;
  } else if (lengths.size() > 0) {
    problem.covered_keys = min_dim(problem.covered_keys.value, lengths[0]);
    problem.past = lengths[0] - scores[2];
  }
}

/// All but the rows of the result, and the slabs.
inline Problem describe(const Heads& query, const Heads& key, const Heads& value,
                        const Shape& scores, const AttentionOptions& options) {
  if (options.sinks.present() && options.sinks.size() != query.heads()) {
    fail("attention needs a sink for each of ", query.heads(), " heads, not ",
         options.sinks.shape());
  }
  const int64_t widest = scores[2] + scores[3] + std::abs(options.past);
  Problem problem{
      .query = query.rows(),
      .key = key.rows(),
      .value = value.rows(),
      .heads = query.heads(),
      .sharing_heads = query.heads() / max_dim(key.heads(), 1),
      .queries = scores[2],
      .size = query.size(),
      .value_size = value.size(),
      .covered_keys = scores[3],
      .past = options.past,
      .left_window = min_dim(options.left_window, widest),
      .right_window = options.causal ? 0 : min_dim(options.right_window, widest),
      .has_key_lengths = 0,
      .has_sinks = options.sinks.present() ? 1 : 0,
      // A sum over no keys is zero, not NaN.
      .zero_rows = static_cast<int64_t>(scores[3] == 0 ? ZeroRows::masked : options.zero_rows),
      .scale = static_cast<float>(options.scale.value_or(1 / std::sqrt(max_dim(query.size(), 1)))),
      .softcap = static_cast<float>(options.softcap),
      .fill = static_cast<float>(options.fill)};
  limit_keys(problem, options.key_lengths, scores);
  problem.bias = lay_over(options.bias, scores, options.pad_masks, problem.covered_keys);
  problem.keep = lay_over(options.keep, scores, options.pad_masks, problem.covered_keys);
  problem.mask = lay_over(options.mask, scores, options.pad_masks, problem.covered_keys);
  return problem;
}

}  // namespace attending
}  // namespace onnxconv::vulkan
