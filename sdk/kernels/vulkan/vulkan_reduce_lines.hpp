// Reduces the middle axis of [outer, length, inner]. Every reduction is one or more such passes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "onnxconv/kernels/vulkan_cast.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv::vulkan::reducers {

inline constexpr auto floats_shader = spirv({
#include "onnxconv/kernels/vulkan_reduce_floats.comp.inc"
});
inline constexpr auto int64_shader = spirv({
#include "onnxconv/kernels/vulkan_reduce_int64.comp.inc"
});

/// The type in which elements are reduced. It serves all that `cast` does, except uint64_t.
template <class T>
using Wide = std::conditional_t<is_float<T>, float, int64_t>;

template <class T>
constexpr Shader shader_for() {
  if constexpr (is_float<T>) {
    return floats_shader;
  } else {
    return int64_shader;
  }
}

/// What an element brings. `power` is exp(x - extreme), and `position` that of an extreme.
enum class Term : uint8_t { plain, absolute, square, power, position };
enum class Merge : uint8_t { sum, product, max, min };
/// `shifted_log` undoes Term::power.
enum class Finish : uint8_t { none, mean, root, log, shifted_log };

struct Reducer {
  Term term = Term::plain;
  Merge merge = Merge::sum;
  Finish finish = Finish::none;
  /// The divisor of a mean.
  int64_t reduced = 1;
};

/// The total of no elements of type T.
template <class T>
Wide<T> start_of(Merge merge) {
  if (merge == Merge::sum || merge == Merge::product) return merge == Merge::sum ? 0 : 1;
  if constexpr (is_float<T>) {
    return std::numeric_limits<float>::infinity() * (merge == Merge::max ? -1.0F : 1.0F);
  } else {
    return merge == Merge::max ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  }
}

/// How workgroups share out the lines: `lanes` invocations take each of the `pieces` of one.
struct Split {
  Split(const Lines& lines, int64_t workgroup) {
    const auto rounded = [](int64_t n) {
      return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
    };
    const int64_t side_by_side = min_dim(rounded(lines.inner), min_dim(32, workgroup));
    lanes = min_dim(workgroup / side_by_side, rounded(ceil_div(lines.length, 4)));
    piece_length = 64 * lanes;
    pieces = max_dim(ceil_div(lines.length, piece_length), 1);
    groups = ceil_div(lines.count(), workgroup / lanes) * pieces;
  }

  int64_t lanes;
  int64_t piece_length;
  int64_t pieces;
  int64_t groups;
};

/// Gives [outer, 1, inner]. `extremes` has one for each line, if the reducer needs them. The first
/// dispatch runs `shader`, and any more merge its totals.
template <class Total>
[[gnu::noinline]] Tensor<Total> reduce_lines(Context& ctx, Shader shader, const AnyView& x,
                                             const Lines& lines, Reducer reducer, Total start,
                                             const AnyView& extremes = {}) {
  const Split split(lines, ctx.limits().workgroup);
  Tensor<Total> totals = ctx.allocate<Total>({lines.outer, split.pieces, lines.inner});
  if (totals.size() == 0) return ctx.allocate<Total>({lines.outer, 1, lines.inner});
  struct {
    Int lines, length, inner, lanes, pieces, piece_length, reduced;
    std::array<uint32_t, 2> start{};
  } parameters{lines.count(), lines.length,       lines.inner,    split.lanes,
               split.pieces,  split.piece_length, reducer.reduced};
  std::memcpy(parameters.start.data(), &start, sizeof(start));
  const Finish finish = split.pieces == 1 ? reducer.finish : Finish::none;
  ctx.dispatch({.shader = shader,
                .constants = {static_cast<int>(reducer.term), static_cast<int>(reducer.merge),
                              static_cast<int>(finish)},
                .groups = split.groups,
                .writes = {totals},
                .reads = {x, extremes}},
               parameters);
  if (split.pieces == 1) return totals;
  reducer.term = Term::plain;
  return reduce_lines(ctx, shader_for<Total>(), totals, {lines.outer, split.pieces, lines.inner},
                      reducer, start, extremes);
}

}  // namespace onnxconv::vulkan::reducers
