// Copies for which each entry of an axis comes from some entry of the input's: padding, repeating,
// rotating and resizing. The host lists those, so the rules need no second form in a shader.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {
namespace moves {

inline constexpr auto remap_shader = spirv({
#include "onnxconv/kernels/vulkan_remap.comp.inc"
});

using Word = std::array<uint32_t, 4>;

template <class T>
Word repeated_in_word(const T& element) {
  std::array<T, sizeof(Word) / sizeof(T)> elements;
  elements.fill(element);
  Word word;
  std::memcpy(word.data(), elements.data(), sizeof(word));
  return word;
}

// The axes from `rank` on stay as they are.
inline void remap_words(Context& ctx, const AnyView& from, const AnyView& to, int rank,
                        const View<int32_t>& tables, const Shape& table_starts,
                        const Word& filler) {
  const int64_t run_bytes = to.shape().product(rank) * to.width();
  const int64_t word = widest_word(run_bytes);
  const int64_t count = to.bytes() / word;
  struct Parameters {
    Word filler;
    Int count, run, rank;
    AxisInts shape, strides, table_starts;
  };
  ctx.dispatch({.shader = remap_shader,
                .constants = {word},
                .groups = ctx.groups_for(count),
                .writes = {to},
                .reads = {from, tables}},
               Parameters{filler, count, run_bytes / word, rank, to.shape(),
                          dense_strides(from.shape().slice(0, rank)), table_starts});
}

}  // namespace moves

/// A tensor of the same rank as x. `source(axis, entry)` gives the entry of x for one of the
/// result, or -1 for `filler`. The result is x itself if nothing moves.
template <class T, class Source>
View<T> remap(Context& ctx, const View<T>& x, const Shape& shape, const Source& source,
              const T& filler = {}) {
  if (checked_size(shape) == 0) return ctx.allocate<T>(shape);
  const auto stays = [&](int axis) {
    bool is_same = shape[axis] == x.dim(axis);
    for (int64_t entry = 0; is_same && entry < shape[axis]; ++entry) {
      is_same = source(axis, entry) == entry;
    }
    return is_same;
  };
  int rank = shape.size();
  while (rank > 0 && stays(rank - 1)) {
    --rank;
  }
  if (rank == 0) return x;

  Tensor<T> result = ctx.allocate<T>(shape);
  Shape starts;
  int64_t entries = 0;
  for (int axis = 0; axis < rank; entries += shape[axis++]) {
    starts.push_back(entries);
  }
  const auto tables = ctx.host().allocate<int32_t>({entries});
  for (int axis = 0; axis < rank; ++axis) {
    for (int64_t entry = 0; entry < shape[axis]; ++entry) {
      tables[starts[axis] + entry] = static_cast<int32_t>(source(axis, entry));
    }
  }
  moves::remap_words(ctx, x, result, rank, ctx.upload_later(tables), starts,
                     moves::repeated_in_word(filler));
  return result;
}

}  // namespace onnxconv::vulkan
