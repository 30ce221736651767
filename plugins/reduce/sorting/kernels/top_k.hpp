// The largest or the smallest elements along an axis, in order, and their positions.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <tuple>

#include "onnxconv/kernels/element_order.hpp"
#include "onnxconv/kernels/ranking.hpp"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv {

struct TopKOptions {
  int64_t k = 1;
  int64_t axis = -1;
  bool largest = true;
  /// Whether the later of two equal elements comes first.
  bool last_wins = false;
};

namespace sorting {

template <class T>
struct Candidate {
  T value;
  int64_t index;
};

template <bool Largest, class T>
bool beats(T a, T b) {
  return Largest ? precedes(b, a) : precedes(a, b);
}

/// Up to this `k`, moving a few candidates aside is quicker than selecting from a pool.
inline constexpr int64_t most_inserted = 16;

/// Leaves the best `k` elements of a line in `pool`, which stays in order throughout.
template <bool Largest, class T>
void insert_best(const T* x, const Lines& lines, int64_t k, Candidate<T>* pool, int64_t /*room*/) {
  const int64_t length = lines.length;
  const int64_t step = lines.inner;
  const auto insert = [=](int64_t place, int64_t i) {
    const T value = x[i * step];
    for (; place > 0 && beats<Largest>(value, pool[place - 1].value); --place) {
      pool[place] = pool[place - 1];
    }
    pool[place] = {value, i};
  };
  for (int64_t i = 0; i < k; ++i) {
    insert(i, i);
  }
  T worst = pool[k - 1].value;
  for (int64_t i = k; i < length; ++i) {
    if (!beats<Largest>(x[i * step], worst)) [[likely]]
      continue;
    insert(k - 1, i);
    worst = pool[k - 1].value;
  }
}

/// Leaves the best `k` elements of a line, in order, at the front of `pool`, which holds `room`
/// candidates: more than `k`, or the whole line. Once the pool has been cut down to the best so
/// far, most elements fail a single comparison with the worst of those.
template <bool Largest, class T>
void select_best(const T* x, const Lines& lines, int64_t k, Candidate<T>* pool, int64_t room) {
  const auto better = [&](const Candidate<T>& a, const Candidate<T>& b) {
    return beats<Largest>(a.value, b.value) ||
           (!beats<Largest>(b.value, a.value) && a.index < b.index);
  };
  const int64_t length = lines.length;
  const int64_t step = lines.inner;
  int64_t i = 0;
  for (; i < room; ++i) {
    pool[i] = {x[i * step], i};
  }
  std::nth_element(pool, pool + k - 1, pool + room, better);
  while (i < length) {
    const T worst = pool[k - 1].value;
    int64_t count = k;
    for (; i < length && count < room; ++i) {
      if (beats<Largest>(x[i * step], worst)) pool[count++] = {x[i * step], i};
    }
    std::nth_element(pool, pool + k - 1, pool + count, better);
  }
  std::sort(pool, pool + k, better);
}

/// For many of a line's floats. A histogram tells which may be among the best, and only those are
/// sorted. `ranked` has room for the line twice.
inline void rank_best(const float* x, const Lines& lines, const TopKOptions& options,
                      Candidate<float>* pool, Ranked* ranked) {
  const uint32_t flip = options.largest ? 0 : UINT32_MAX;
  int64_t count = lines.length;
  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  for (int64_t i = 0; i < count; ++i) {
    ranked[i] = {descending_key(x[i * lines.inner]) ^ flip, static_cast<uint32_t>(i)};
    lowest = std::min(lowest, ranked[i].key);
    highest = std::max(highest, ranked[i].key);
  }
  if (count > 2 * options.k) {
    const int shift = std::max<int>(std::bit_width(highest - lowest), 8) - 8;
    std::array<int64_t, 256> sizes{};
    for (int64_t i = 0; i < count; ++i) {
      ++sizes[(ranked[i].key - lowest) >> shift];
    }
    uint32_t last = 0;
    for (int64_t taken = sizes[0]; taken < options.k; taken += sizes[last]) {
      ++last;
    }
    count = 0;
    for (int64_t i = 0; i < lines.length; ++i) {
      const Ranked item = ranked[count] = ranked[i];
      count += (item.key - lowest) >> shift <= last ? 1 : 0;
    }
  }
  sort_ranked(ranked, count, ranked + lines.length);
  for (int64_t i = 0; i < options.k; ++i) {
    pool[i] = {x[ranked[i].index * lines.inner], ranked[i].index};
  }
}

template <bool Largest, class T>
auto selector(int64_t k) {
  return k <= most_inserted ? insert_best<Largest, T> : select_best<Largest, T>;
}

}  // namespace sorting

// onnxconv-names: top_k() -> largest, indices
/// A NaN is larger than any number.
template <class T>
std::tuple<Tensor<T>, Tensor<int64_t>> top_k(Context& ctx, View<T> x, const TopKOptions& options) {
  const int axis = normalize_axis(options.axis, x.rank());
  const Lines lines = Lines::along(x.shape(), axis);
  const int64_t k = options.k;
  if (k < 0 || k > lines.length) fail("cannot take the top ", k, " of ", lines.length, " elements");
  Shape shape = x.shape();
  shape[axis] = k;
  using Number = Compute<T>;
  Tensor<Number> values = ctx.allocate<Number>(shape);
  const Tensor<int64_t> indices = ctx.allocate<int64_t>(shape);
  if (values.size() == 0) return {ctx.allocate<T>(shape), indices};

  const int64_t room = min_dim(2 * k + 16, lines.length);
  const View<Number> numbers = convert<Number>(ctx, std::move(x));
  // The gap keeps two threads off one cache line.
  const auto pools = ctx.allocate<sorting::Candidate<Number>>({ctx.threads(), room + 4});
  const auto select =
      options.largest ? sorting::selector<true, Number>(k) : sorting::selector<false, Number>(k);
  const bool ranks = std::is_same_v<Number, float> && k > sorting::most_inserted &&
                     lines.length < min_dim(256 * k, UINT32_MAX);
  const auto ranked = ctx.allocate<Ranked>({ctx.threads(), ranks ? 2 * lines.length : 0});
  const Lines results = Lines::along(shape, axis);
  // The element that is read first wins a tie.
  const int64_t direction = options.last_wins ? -1 : 1;
  const int64_t origin = options.last_wins ? lines.length - 1 : 0;
  const Lines walk{1, lines.length, direction * lines.inner};
  const auto cost = static_cast<double>(lines.length + 30 * room);
  ctx.parallel_for(lines.count(), cost, [&](int64_t begin, int64_t end, int thread) {
    sorting::Candidate<Number>* pool = pools.data() + thread * pools.dim(1);
    for (int64_t line = begin; line < end; ++line) {
      const Number* const first = numbers.data() + lines.start(line) + origin * lines.inner;
      if constexpr (std::is_same_v<Number, float>) {
        if (ranks) sorting::rank_best(first, walk, options, pool, &ranked[thread * ranked.dim(1)]);
      }
      if (!ranks) select(first, walk, k, pool, room);
      for (int64_t i = 0, at = results.start(line); i < k; ++i, at += results.inner) {
        values[at] = pool[i].value;
        indices[at] = origin + direction * pool[i].index;
      }
    }
  });
  return {ctx.writable(convert<T>(ctx, View<Number>(std::move(values)))), indices};
}

}  // namespace onnxconv
