// Copies the entries of an axis that a tensor of indices names.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_parts.hpp"
#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {
namespace moves {

inline constexpr auto picks_shader = spirv({
#include "onnxconv/kernels/vulkan_picks.comp.inc"
});

struct Picks {
  Int count, picks, entries, run, first, end;
};

}  // namespace moves

/// Fails the call unless all the indices lie in [-size, size). It is for an empty result, whose own
/// shader does not run.
inline void check_indices(Context& ctx, const AnyView& indices, int64_t size) {
  if (indices.size() == 0) return;
  const AnyView nothing;
  ctx.dispatch({.shader = moves::picks_shader,
                .constants = {sizeof(uint32_t), indices.width()},
                .groups = ctx.groups_for(indices.size()),
                .writes = {nothing, ctx.index_check(size)},
                .reads = {indices, nothing}},
               moves::Picks{indices.size(), indices.size(), size, 1, 0, 0});
}

/// Fills `result`, whatever its shape. The indices are int32 or int64, and may count from the end.
template <class T>
void copy_picked(Context& ctx, const View<T>& data, int axis, const AnyView& indices,
                 const AnyView& result) {
  if (result.size() == 0) return;
  const int64_t run = data.shape().product(axis + 1);
  const int64_t word = moves::widest_word(run * data.width());
  const int64_t in_word = word / data.width();
  const int64_t count = result.size() / in_word;
  const AnyView check = ctx.index_check(data.dim(axis));
  const View<T> flat = data.reshaped({data.size()});
  // A table of embeddings may be more than a shader can bind. Each part then takes a turn.
  for_each_part(ctx, flat, data.width(), [&](Part part) {
    ctx.dispatch({.shader = moves::picks_shader,
                  .constants = {word, indices.width()},
                  .groups = ctx.groups_for(count),
                  .writes = {result, check},
                  .reads = {indices, part.of(flat)}},
                 moves::Picks{count, indices.size(), data.dim(axis), run / in_word,
                              part.first / in_word, (part.first + part.count) / in_word});
  });
}

}  // namespace onnxconv::vulkan
