// Attention for one query or a few at a time: the way for decoding, for double, and to see the
// scores.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>

#include "onnxconv/kernels/attention.hpp"
#include "onnxconv/kernels/attention_problem.hpp"
#include "onnxconv/kernels/matrix_tile.hpp"
#include "onnxconv/kernels/softmax.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::detail {

/// The keys that meet a query at a time, and the most queries that share a pass over them.
inline constexpr int key_group = 8;
inline constexpr int64_t query_group = 8;

/// One query of one head.
template <class T>
class QueryRow {
 public:
  /// `index` counts through [batch, heads, queries].
  QueryRow(const AttentionProblem<T>& problem, int64_t index)
      : problem_(problem),
        item_(index / problem.query.length / problem.query.heads),
        head_(index / problem.query.length % problem.query.heads),
        position_(index % problem.query.length),
        visible_(problem.visible_keys(item_, position_)),
        first_(problem.first_key(item_, position_)),
        query_(problem.query.row(item_, head_, position_)),
        keys_(problem.key.row(item_, problem.key_head(head_), 0)),
        values_(problem.value.row(item_, problem.key_head(head_), 0)) {}

  int64_t visible() const { return visible_; }
  int64_t first() const { return first_; }
  const T* keys() const { return keys_; }
  const T* values() const { return values_; }

  /// Writes a score for every key.
  void score(T* scores, ScoreStage stage) const {
    const int64_t keys = problem_.key.length;
    for (int64_t first = 0; first < keys; first += key_group) {
      multiply(scores, first, keys);
    }
    if (stage >= ScoreStage::capped) cap(scores, 0, keys);
    if (stage >= ScoreStage::masked) {
      mask(scores);
      std::fill(scores, scores + first_, hidden);
      std::fill(scores + visible_, scores + keys, hidden);
    }
    if (stage != ScoreStage::normalized) return;
    const bool zero = all_hidden(scores) && problem_.zero_rows >= ZeroRows::masked;
    zero ? std::fill(scores, scores + keys, T{0}) : softmax_row(scores, keys);
  }

  /// Scores the group of keys from `first` on, short of `end`. Those past it repeat the last.
  [[gnu::flatten]] void multiply(T* scores, int64_t first, int64_t end) const {
    const int64_t count = min_dim(key_group, end - first);
    if (count <= 0) return;
    const int64_t stride = problem_.key.stride;
    std::array<const T*, key_group> rows;
    Tile<key_group, 1, Vector> sums;
    sums.for_each(
        [&](Vector&, int i, int) { rows[i] = keys_ + (first + min_dim(i, count - 1)) * stride; });
    simd::sweep<T>(0, problem_.key.size, [&](auto at) {
      const Vector query = at.load(query_);
      sums.for_each(
          [&](Vector& sum, int i, int) { sum = simd::multiply_add(query, at.load(rows[i]), sum); });
    });
    sums.for_each([&, scale = problem_.scale](Vector sum, int i, int) {
      if (i < count) scores[first + i] = simd::sum_of_lanes(sum) * scale;
    });
  }

  /// Turns the scores into weights, and starts the result. If that is all of it, no key stays
  /// visible.
  void weigh(T* scores) {
    cap(scores, first_, visible_);
    mask(scores);
    const bool masked = all_hidden(scores);
    normalize(scores);
    bool zero = true;
    if (masked || std::isnan(scores[first_])) {
      zero = problem_.zero_rows >= (masked ? ZeroRows::masked : ZeroRows::undefined) ||
             (masked && problem_.sinks != nullptr);
      visible_ = 0;
    }
    result_ = problem_.result.row(item_, head_, position_);
    std::fill_n(result_, problem_.value.size, zero ? 0 : std::numeric_limits<T>::quiet_NaN());
  }

  /// Adds the weighted values of the group of keys from `first` on.
  [[gnu::flatten]] void mix(const T* weights, int64_t first) const {
    const int64_t stride = problem_.value.stride;
    const auto add = [&]<int Count>(int64_t key) {
      Tile<Count, 1, Vector> factors;
      factors.for_each([&](Vector& factor, int i, int) { factor = weights[key + i]; });
      const T* const values = values_ + key * stride;
      simd::sweep<T>(0, problem_.value.size, [&, result = result_](auto at) {
        Vector sum = T{0};
        factors.for_each([&](Vector factor, int i, int) {
          sum = simd::multiply_add(factor, at.load(values + i * stride), sum);
        });
        at.store(result, at.load(result) + sum);
      });
    };
    const int64_t end = first + key_group;
    if (first >= first_ && end <= visible_) return add.template operator()<key_group>(first);
    for (int64_t key = max_dim(first, first_); key < min_dim(end, visible_); ++key) {
      add.template operator()<1>(key);
    }
  }

 private:
  using Vector = simd::Vector<T>;
  static constexpr T hidden = -std::numeric_limits<T>::infinity();

  bool all_hidden(const T* scores) const {
    return std::all_of(scores + first_, scores + visible_, [](T x) { return x == hidden; });
  }

  void normalize(T* scores) const {
    T* const row = scores + first_;
    const int64_t count = visible_ - first_;
    if (problem_.sinks == nullptr || count == 0) return softmax_row(row, count);
    // Any key's weight tells the sum of the powers, and the largest does so best.
    T* const best = std::max_element(row, row + count);
    const T sink = std::exp(problem_.sinks[head_] - *best);
    softmax_row(row, count);
    const Vector share = 1 / (1 + sink * *best);
    simd::sweep<T>(0, count, [&](auto at) { at.store(row, at.load(row) * share); });
  }

  void cap(T* scores, int64_t first, int64_t end) const {
    const T limit = problem_.softcap;
    if (limit <= 0) return;
    simd::sweep<T>(first, end,
                   [&](auto at) { at.store(scores, simd::tanh(at.load(scores) / limit) * limit); });
  }

  void add(T* scores, const ScoreTerm<T>& term) const {
    const T* row = term.row(item_, head_, position_);
    if (row == nullptr) return;
    simd::sweep<T>(first_, visible_, [&](auto at) {
      at.store(scores, at.load(scores) + (term.key_stride == 0 ? Vector(*row) : at.load(row)));
    });
  }

  void mask(T* scores) const {
    add(scores, problem_.bias);
    const bool* keep = problem_.keep.row(item_, head_, position_);
    const auto count = static_cast<size_t>(problem_.keep.key_stride == 0 ? 1 : visible_);
    const bool drops = keep != nullptr && std::memchr(keep, 0, count) != nullptr;
    for (int64_t i = first_; drops && i < visible_; ++i) {
      if (!keep[i * problem_.keep.key_stride]) scores[i] = problem_.fill;
    }
    add(scores, problem_.mask);
  }

  const AttentionProblem<T>& problem_;
  int64_t item_;
  int64_t head_;
  int64_t position_;
  int64_t visible_;
  int64_t first_;
  const T* query_;
  const T* keys_;
  const T* values_;
  T* result_ = nullptr;
};

/// Writes the results of up to `query_group` queries that read the same head of keys, and so bring
/// each from memory once. `scores` has room for every key of each.
template <class T>
void attend_together(const AttentionProblem<T>& problem, int64_t index, int64_t count, T* scores) {
  if (count == 0) return;
  std::array<std::optional<QueryRow<T>>, query_group> rows;
  int64_t visible = 0;
  int64_t lowest = problem.key.length;
  for (int64_t i = 0; i < count; ++i) {
    visible = max_dim(visible, rows[i].emplace(problem, index + i).visible());
    lowest = min_dim(lowest, rows[i]->first());
  }
  const int64_t head = index / (problem.query.heads / problem.key.heads * problem.query.length);
  // From the last key to the first, in which order a cache can shift while it is read.
  const auto pass = [&](const T* data, const Heads<const T>& operand, const Arriving<T>& arriving,
                        const auto& body) {
    constexpr int64_t line = alignment / sizeof(T);
    constexpr int64_t ahead = 4 * key_group;
    const int64_t share = ceil_div(key_group, count);
    const int64_t end = arriving.place != nullptr ? operand.length : visible;
    const int64_t begin = arriving.place != nullptr ? 0 : lowest / key_group * key_group;
    if (arriving.place != nullptr) data = arriving.past_of(head);
    for (int64_t first = ceil_div(end, key_group) * key_group; (first -= key_group) >= begin;) {
      if (arriving.place != nullptr) arriving.fetch(head, first, min_dim(first + key_group, end));
      for (int64_t i = 0; i < count; ++i) {
        for (int64_t key = i * share; key < min_dim((i + 1) * share, key_group); ++key) {
          for (int64_t j = line; j < operand.size + line; j += line) {
            prefetch_far(data, (first - ahead - key) * operand.stride - j + operand.size);
          }
        }
        body(*rows[i], scores + i * problem.key.length, first);
      }
    }
  };
  pass(rows[0]->keys(), problem.key, problem.arriving_keys,
       [](const QueryRow<T>& row, T* own, int64_t first) {
         row.multiply(own, first, row.visible());
       });
  for (int64_t i = 0; i < count; ++i) {
    rows[i]->weigh(scores + i * problem.key.length);
  }
  pass(rows[0]->values(), problem.value, problem.arriving_values,
       [](const QueryRow<T>& row, T* own, int64_t first) { row.mix(own, first); });
}

/// Calls `body(row, index, thread)` for every query of every head.
template <class T, class Body>
void for_each_query(Context& ctx, const AttentionProblem<T>& problem, const Body& body) {
  const int64_t count = problem.query.batch * problem.query.heads * problem.query.length;
  const double cost = 0.08 * static_cast<double>(problem.key.length * (problem.key.size + 16));
  ctx.parallel_for(count, cost, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t index = begin; index < end; ++index) {
      body(QueryRow<T>(problem, index), index, thread);
    }
  });
}

/// Whether all the queries of each head of keys make one pass over it.
template <class T>
bool heads_stay_whole(const Context& ctx, const AttentionProblem<T>& problem) {
  const int64_t queries = problem.query.heads / problem.key.heads * problem.query.length;
  return queries <= query_group && ctx.threads() <= problem.query.batch * problem.key.heads;
}

/// Writes the result of attention.
template <class T>
void attend_by_rows(Context& ctx, const AttentionProblem<T>& problem) {
  const int64_t heads = problem.query.batch * problem.key.heads;
  const int64_t queries = problem.query.heads / problem.key.heads * problem.query.length;
  const int64_t parts =
      std::clamp(ceil_div(ctx.threads(), heads), ceil_div(queries, query_group), queries);
  const int64_t room = ceil_div(queries, parts) * problem.key.length + int64_t{alignment};
  const Tensor<T> scores = ctx.allocate<T>({ctx.threads(), room});
  const double cost = 0.08 * static_cast<double>(room * (problem.key.size + 16));
  ctx.parallel_for(heads * parts, cost, [&](int64_t begin, int64_t end, int thread) {
    // Last first, since a head of a cache that grows in place lands on the next one.
    for (int64_t task = end - 1; task >= begin; --task) {
      const int64_t first = queries * (task % parts) / parts;
      attend_together(problem, task / parts * queries + first,
                      queries * (task % parts + 1) / parts - first, scores.data() + thread * room);
    }
  });
}

}  // namespace onnxconv::detail
