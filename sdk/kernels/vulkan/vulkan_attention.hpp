// Scaled dot-product attention in one dispatch, which never stores the scores.
//
// An operand of rank 4 is [batch, heads, length, size]. One of rank 3 is [batch, length, heads *
// size], as a projection gives it. Several query heads may share one head of keys and values.
#pragma once

#include <utility>

#include "onnxconv/kernels/vulkan_attention_problem.hpp"
#include "onnxconv/kernels/vulkan_cast.hpp"

namespace onnxconv::vulkan {
namespace attending {

inline constexpr auto tiles_shader = spirv({
#include "onnxconv/kernels/vulkan_attention_tiles.comp.inc"
});
inline constexpr auto rows_shader = spirv({
#include "onnxconv/kernels/vulkan_attention_rows.comp.inc"
});

/// How the work is cut. A workgroup has some queries of one head, and a slab of the result's
/// columns, which is `parts` times `width` vectors of four.
struct Cut {
  Shader shader;
  int workgroup;
  int queries;
  int width;
  int parts;
};

inline Cut choose_cut(const Limits& limits, const Problem& problem) {
  const int columns = problem.value_size.value;
  // So few queries would leave most of a tile empty.
  if (problem.queries.value <= 4) {
    return {rows_shader, limits.workgroup, 1, std::min(columns > 64 ? 32 : 16, limits.workgroup),
            1};
  }
  const int workgroup = std::min(limits.workgroup, 128);
  // Wide tiles take 23 KB of shared memory, and narrow ones 15 KB.
  const int width = columns > 32 && limits.shared_bytes >= 24 * 1024 ? 16 : 8;
  return {tiles_shader, workgroup, workgroup / 4, width, columns > 4 * width ? 2 : 1};
}

inline Tensor<float> solve(Context& ctx, const Heads& query, const Heads& key, const Heads& value,
                           const AttentionOptions& options) {
  const Shape scores = shape_of_scores(query, key, value, options);
  Problem problem = describe(query, key, value, scores, options);
  Shape shape{scores[0], scores[1], scores[2], value.size()};
  if (options.merge_heads || query.tensor.rank() == 3) {
    shape = {scores[0], scores[2], scores[1] * value.size()};
    if (options.sequence_first) std::swap(shape[0], shape[1]);
  }
  Tensor<float> result = ctx.allocate<float>(shape);
  if (result.size() == 0) return result;
  problem.result = Heads::of(result, query.heads(), options.sequence_first).rows();

  const Cut cut = choose_cut(ctx.limits(), problem);
  problem.slabs = ceil_div(value.size(), int64_t{4} * cut.width * cut.parts);
  const bool in_fours = query.size() % 4 == 0 && value.size() % 4 == 0;
  View<int64_t> key_lengths;
  if (problem.has_key_lengths.value != 0) key_lengths = ctx.upload_later(options.key_lengths);
  ctx.dispatch(
      {.shader = cut.shader,
       .constants = {in_fours, problem.softcap > 0, options.bias.present(), options.keep.present(),
                     options.mask.present(), cut.width, cut.parts},
       .groups = scores.product(0, 2) * ceil_div(scores[2], cut.queries) * problem.slabs.value,
       .workgroup = cut.workgroup,
       .writes = {result},
       .reads = {query.tensor, key.tensor, value.tensor, options.bias, options.keep, options.mask,
                 options.sinks, key_lengths}},
      problem);
  return result;
}

}  // namespace attending

// onnxconv-names: attention(query, key, value, keep=mask) -> attended
/// The result has the layout of the query. Keys that are masked out may go unread, so a NaN or an
/// infinity among them or their values need not spread to the result.
inline Tensor<float> attention(Context& ctx, View<float> query, View<float> key, View<float> value,
                               const AttentionOptions& options = {}) {
  using attending::Heads;
  const Heads queries = Heads::of(query, options.heads, options.sequence_first);
  const Heads keys = Heads::of(key, options.heads_of_keys(), options.sequence_first);
  const Heads values = Heads::of(value, options.heads_of_keys(), options.sequence_first);
  return attending::solve(ctx, queries, keys, values, options);
}

// onnxconv-names: self_attention(qkv, keep=mask) -> attended
/// The same for one projection of rank 3, whose last axis holds the query, the key and the value.
inline Tensor<float> self_attention(Context& ctx, View<float> projection,
                                    const AttentionOptions& options = {}) {
  const int64_t heads = options.heads;
  if (projection.rank() != 3 || heads < 1) {
    fail("cannot find ", heads, " heads in a projection of shape ", projection.shape());
  }
  const int64_t shared = options.heads_of_keys();
  const auto all = attending::Heads::of(projection, heads + 2 * shared, options.sequence_first);
  return attending::solve(ctx, all.some(0, heads), all.some(heads, shared),
                          all.some(heads + shared, shared), options);
}

}  // namespace onnxconv::vulkan
