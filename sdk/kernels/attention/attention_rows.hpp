// Attention for one query at a time: the way for decoding, for double, and to see the scores.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "onnxconv/kernels/attention.hpp"
#include "onnxconv/kernels/attention_problem.hpp"
#include "onnxconv/kernels/softmax.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::detail {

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
        visible_(problem.visible_keys(item_, position_)) {}

  /// Writes a score for every key.
  void score(T* scores, ScoreStage stage) const {
    const int64_t keys = problem_.key.length;
    multiply(scores, keys);
    if (stage >= ScoreStage::capped) cap(scores, keys);
    if (stage >= ScoreStage::masked) {
      mask(scores);
      std::fill(scores + visible_, scores + keys, hidden);
    }
    if (stage == ScoreStage::normalized) softmax_row(scores, keys);
  }

  /// Writes the query's result. `scores` has room for every key.
  void attend(T* scores) const {
    multiply(scores, visible_);
    cap(scores, visible_);
    mask(scores);
    const bool masked = std::all_of(scores, scores + visible_, [](T x) { return x == hidden; });
    softmax_row(scores, visible_);
    T* result = problem_.result.row(item_, head_, position_);
    if (masked || std::isnan(scores[0])) {
      const bool zero = problem_.zero_rows >= (masked ? ZeroRows::masked : ZeroRows::undefined);
      std::fill_n(result, problem_.value.size, zero ? 0 : std::numeric_limits<T>::quiet_NaN());
    } else {
      mix_values(scores, result);
    }
  }

 private:
  using Vector = simd::Vector<T>;
  static constexpr T hidden = -std::numeric_limits<T>::infinity();

  [[gnu::flatten]] void multiply(T* scores, int64_t keys) const {
    const T* query = problem_.query.row(item_, head_, position_);
    const T* key = problem_.key.row(item_, problem_.key_head(head_), 0);
    for (int64_t i = 0; i < keys; ++i) {
      const T* row = key + i * problem_.key.stride;
      Vector sum = T{0};
      simd::sweep<T>(0, problem_.key.size,
                     [&](auto at) { sum = simd::multiply_add(at.load(query), at.load(row), sum); });
      scores[i] = simd::sum_of_lanes(sum) * problem_.scale;
    }
  }

  void cap(T* scores, int64_t keys) const {
    const T limit = problem_.softcap;
    if (limit <= 0) return;
    simd::sweep<T>(0, keys,
                   [&](auto at) { at.store(scores, simd::tanh(at.load(scores) / limit) * limit); });
  }

  void add(T* scores, const ScoreTerm<T>& term) const {
    const T* row = term.row(item_, head_, position_);
    if (row == nullptr) return;
    simd::sweep<T>(0, visible_, [&](auto at) {
      at.store(scores, at.load(scores) + (term.key_stride == 0 ? Vector(*row) : at.load(row)));
    });
  }

  void mask(T* scores) const {
    add(scores, problem_.bias);
    const bool* keep = problem_.keep.row(item_, head_, position_);
    for (int64_t i = 0; keep != nullptr && i < visible_; ++i) {
      if (!keep[i * problem_.keep.key_stride]) scores[i] = problem_.fill;
    }
    add(scores, problem_.mask);
  }

  [[gnu::flatten]] void mix_values(const T* weights, T* result) const {
    const T* values = problem_.value.row(item_, problem_.key_head(head_), 0);
    const int64_t stride = problem_.value.stride;
    std::fill_n(result, problem_.value.size, T{0});
    // A few rows at a time, so that memory is read in order and the result is seldom rewritten.
    constexpr int64_t group = 8;
    for (int64_t first = 0; first < visible_; first += group) {
      const int64_t last = std::min(first + group, visible_);
      simd::sweep<T>(0, problem_.value.size, [&](auto at) {
        Vector sum = T{0};
        for (int64_t i = first; i < last; ++i) {
          sum = simd::multiply_add(Vector(weights[i]), at.load(values + i * stride), sum);
        }
        at.store(result, at.load(result) + sum);
      });
    }
  }

  const AttentionProblem<T>& problem_;
  int64_t item_;
  int64_t head_;
  int64_t position_;
  int64_t visible_;
};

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

/// Writes the result of attention.
template <class T>
void attend_by_rows(Context& ctx, const AttentionProblem<T>& problem) {
  const int64_t room = problem.key.length + int64_t{alignment};
  const Tensor<T> scores = ctx.allocate<T>({ctx.threads(), room});
  for_each_query(ctx, problem, [&](const QueryRow<T>& row, int64_t, int thread) {
    row.attend(scores.data() + thread * room);
  });
}

}  // namespace onnxconv::detail
