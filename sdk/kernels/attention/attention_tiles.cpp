// A block of queries meets the keys a block at a time, and keeps a running softmax: the largest
// score so far, the sum of the weights and the weighted sum of the values.
//
// All of that is held transposed, with one query in each lane. So the softmax needs no sum across
// lanes, and keys and values are read one number at a time from where they lie, without packing.
#include "onnxconv/kernels/attention_tiles.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "onnxconv/kernels/attention_masks.hpp"
#include "onnxconv/kernels/attention_rows.hpp"
#include "onnxconv/kernels/matrix_tile.hpp"
#include "onnxconv/kernels/simd_integers.hpp"

namespace onnxconv::detail {
namespace {

using simd::Floats;
using Problem = AttentionProblem<float>;

constexpr int64_t lanes = Floats::size;
constexpr int most_vectors = simd::registers >= 32 ? 4 : 3;
// The step between the rows of a transposed block.
constexpr int64_t pitch = most_vectors * lanes;
constexpr int64_t key_block = 64;

// exp(x) for x <= 0. Weights far too small to matter become zero, since subnormal numbers would
// slow down every product that they enter.
Floats weight_of(Floats x) {
#if defined(__AVX512F__)
  return select(x < -70.0F, 0.0F, simd::quick_exp(x));
#else
  // The offset rounds the power of two to a whole number, and leaves its exponent in the low bits.
  constexpr float offset = 0x1.8p23F + 127;
  const Floats rounded = multiply_add(x, std::numbers::log2e_v<float>, offset);
  const Floats rest = multiply_add(x, std::numbers::log2e_v<float>, offset - rounded);
  const Floats power = simd::polynomial(rest, 1.0F, 0.693147004F, 0.240222424F, 0.0555073358F,
                                        9.67151299e-3F, 1.32647273e-3F);
  return select(x < -70.0F, 0.0F,
                power * std::bit_cast<Floats>(std::bit_cast<simd::UInt32s>(rounded) << 23));
#endif
}

// Asks the cache for a head's rows from `first` up to `last`. They lie too far apart for the
// processor to foresee them.
template <class T>
void fetch_rows(const Heads<T>& operand, int64_t item, int64_t head, int64_t first, int64_t last) {
  for (int64_t position = first; position < last; ++position) {
    for (int64_t i = 0; i < operand.size; i += alignment / sizeof(float)) {
      __builtin_prefetch(operand.row(item, head, position) + i, 0, 2);
    }
  }
}

// A matrix whose element (i, k) is `data[i * row_stride + k * depth_stride]`.
struct Numbers {
  const float* data;
  int64_t row_stride;
  int64_t depth_stride;
};

// to = left * block, or with `factors`, to = to * factors + left * block.
struct BlockProduct {
  Numbers left;
  const float* block;
  int64_t depth;
  float* to;
  const float* factors;

  template <int Rows, int Vectors>
  [[gnu::always_inline]] void tile(int64_t first) const {
    Tile<Rows, Vectors> tile;
    float* const corner = to + first * pitch;
    if (factors != nullptr) {
      tile.for_each([&](Floats& sum, int row, int vector) {
        sum = Floats::load(corner + row * pitch + vector * lanes) *
              Floats::load(factors + vector * lanes);
      });
    }
    const float* column = left.data + first * left.row_stride;
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k) {
      tile.add_outer_product(
          [&](int row) { return column[row * left.row_stride + k * left.depth_stride]; },
          Panels::row_major(block + k * pitch, pitch));
    }
    tile.for_each([&](Floats& sum, int row, int vector) {
      sum.store(corner + row * pitch + vector * lanes);
    });
  }

  template <int Vectors>
  [[gnu::always_inline]] void run(int64_t rows) const {
    // Head sizes are multiples of these, and they give sums enough to hide the latency.
    constexpr int height = Vectors * 16 <= simd::registers ? 8 : 4;
    int64_t row = 0;
    // Two vectors by four rows leave no slack for the latency.
    for (; Vectors == 2 && height == 4 && row + 12 <= rows; row += 12) {
      tile<6, Vectors>(row);
      tile<6, Vectors>(row + 6);
    }
    for (; row + height <= rows; row += height) {
      tile<height, Vectors>(row);
    }
    for (; row < rows; ++row) {
      tile<1, Vectors>(row);
    }
  }
};

// One thread's memory.
struct Scratch {
  float* queries;  // [size, pitch]
  float* scores;   // [key_block, pitch]
  float* mixed;    // [value size, pitch]

  static int64_t rows(const Problem& problem) {
    return problem.query.size + key_block + problem.value.size;
  }
  static Scratch at(float* memory, const Problem& problem) {
    float* scores = memory + problem.query.size * pitch;
    return {memory, scores, scores + key_block * pitch};
  }
};

// One head's keys and values side by side. In a projection its rows lie far apart, and each pass
// over them would meet many pages and few sets of the cache.
class DenseHead {
 public:
  DenseHead(const Problem& problem, float* memory)
      : source_(problem), dense_(problem), memory_(memory) {}

  static int64_t room(const Problem& problem) {
    const bool apart =
        problem.key.stride > problem.key.size || problem.value.stride > problem.value.size;
    return apart && problem.query.length > 2 * pitch
               ? problem.key.length * (problem.key.size + problem.value.size)
               : 0;
  }

  // A problem that is right for this head alone.
  const Problem& of(int64_t item, int64_t head) {
    const std::pair wanted(item, source_.key_head(head));
    if (room(source_) == 0 || std::exchange(held_, wanted) == wanted) return dense_;
    dense_.key = copy(source_.key, memory_);
    dense_.value = copy(source_.value, memory_ + source_.key.length * source_.key.size);
    return dense_;
  }

 private:
  Heads<const float> copy(Heads<const float> operand, float* to) const {
    constexpr int64_t ahead = 8;
    for (int64_t i = 0; i < operand.length; ++i) {
      fetch_rows(operand, held_.first, held_.second, i + ahead,
                 min_dim(i + ahead + 1, operand.length));
      const float* const from = operand.row(held_.first, held_.second, i);
      simd::sweep<float>(0, operand.size,
                         [&](auto at) { at.store(to + i * operand.size, at.load(from)); });
    }
    operand.data = to;
    operand.batch_stride = operand.head_stride = 0;
    operand.stride = operand.size;
    return operand;
  }

  const Problem& source_;
  Problem dense_;
  float* memory_;
  std::pair<int64_t, int64_t> held_{-1, -1};
};

// Up to `pitch` adjacent queries of one head.
class QueryBlock {
 public:
  QueryBlock(const Problem& problem, Scratch scratch, int64_t item, int64_t head, int64_t first,
             int64_t count)
      : problem_(problem),
        scratch_(scratch),
        item_(item),
        head_(head),
        first_(first),
        count_(count) {
    // Not -infinity, which would give NaN when it is subtracted from a masked score.
    constexpr float lowest = std::numeric_limits<float>::lowest();
    const float sink = problem.sinks != nullptr ? problem.sinks[head] : lowest;
    largest_.fill(std::max(sink, lowest));
    sums_.fill(problem.sinks != nullptr ? 1 : 0);
  }

  template <int Vectors = most_vectors>
  void attend() {
    if constexpr (Vectors > 1) {
      if (count_ <= (Vectors - 1) * lanes) return attend<Vectors - 1>();
    }
    fetch_rows(problem_.query, item_, head_, first_, first_ + count_);
    fetch_rows(problem_.result, item_, head_, first_, first_ + count_);
    load_queries();
    const int64_t visible = problem_.visible_keys(item_, first_ + count_ - 1);
    const int64_t begin = problem_.first_key(item_, first_);
    if (visible == begin) std::fill_n(scratch_.mixed, problem_.value.size * pitch, 0.0F);
    for (int64_t key = begin; key < visible; key += key_block) {
      const int64_t keys = std::min(key_block, visible - key);
      const BlockMasks masks(problem_, item_, head_, first_, count_, key, keys);
      if (key > begin && masks.hide_all() && all_have_scores()) continue;
      if (first_ == 0 && problem_.key.head_stride != 0) {
        fetch_rows(problem_.key, item_, problem_.key_head(head_), key, key + keys);
        fetch_rows(problem_.value, item_, problem_.key_head(head_), key, key + keys);
      }
      score<Vectors>(key, keys);
      if (problem_.softcap > 0) cap(keys);
      masks.apply(scratch_.scores, pitch);
      hide_outside_window(key, keys);
      exponentiate<Vectors>(keys);
      mix_values<Vectors>(key, keys, key > begin);
    }
    store_results();
  }

 private:
  [[gnu::flatten, gnu::noinline]] void load_queries() const {
    const Heads<const float>& query = problem_.query;
    const Floats scale = problem_.scale;
    for (int64_t lane = 0; lane < count_; lane += lanes) {
      const float* from = query.row(item_, head_, first_ + lane);
      for (int64_t i = 0; i < query.size; i += lanes) {
        float* to = scratch_.queries + i * pitch + lane;
        for_each_column(
            from + i, query.stride, count_ - lane, std::min(lanes, query.size - i),
            [&](int64_t column, Floats numbers) { (numbers * scale).store(to + column * pitch); });
      }
    }
  }

  bool all_have_scores() const {
    return nowhere(largest_.data(), count_, 0,
                   [](Floats x) { return !(x > negligible_score / 10); });
  }

  template <int Vectors>
  [[gnu::flatten, gnu::noinline]] void score(int64_t key, int64_t keys) const {
    const Numbers left{problem_.key.row(item_, problem_.key_head(head_), key), problem_.key.stride,
                       1};
    BlockProduct{left, scratch_.queries, problem_.key.size, scratch_.scores, nullptr}.run<Vectors>(
        keys);
  }

  template <class Function>
  void change_scores(int64_t first_key, int64_t keys, const Function& function) const {
    for (int64_t key = first_key; key < keys; ++key) {
      for (int64_t lane = 0; lane < count_; lane += lanes) {
        float* place = scratch_.scores + key * pitch + lane;
        function(Floats::load(place), key, lane).store(place);
      }
    }
  }

  void cap(int64_t keys) const {
    const float limit = problem_.softcap;
    change_scores(
        0, keys, [&](Floats score, int64_t, int64_t) { return simd::tanh(score / limit) * limit; });
  }

  void hide_outside_window(int64_t first_key, int64_t keys) const {
    constexpr float hidden = -std::numeric_limits<float>::infinity();
    std::array<float, lanes> steps;
    std::iota(steps.begin(), steps.end(), 0.0F);
    // The key at the first query's own position.
    const int64_t diagonal = first_ + problem_.past_of(item_) - first_key;
    if (const int64_t last = diagonal + problem_.right_window; problem_.right_window >= 0) {
      change_scores(max_dim(last + 1, 0), keys, [&](Floats score, int64_t key, int64_t lane) {
        return select(Floats::load(steps.data()) < static_cast<float>(key - last - lane), hidden,
                      score);
      });
    }
    if (const int64_t first = diagonal - problem_.left_window; problem_.left_window >= 0) {
      change_scores(0, min_dim(first + count_, keys), [&](Floats score, int64_t key, int64_t lane) {
        return select(Floats::load(steps.data()) > static_cast<float>(key - first - lane), hidden,
                      score);
      });
    }
  }

  // Turns scores into weights relative to the largest score so far, and notes in factors_ how much
  // the earlier weights shrink.
  template <int Vectors>
  [[gnu::flatten, gnu::noinline]] void exponentiate(int64_t keys) {
    float* const scores = scratch_.scores;
    Tile<1, Vectors> peaks;
    peaks.for_each([&](Floats& peak, int, int i) { peak = Floats::load(&largest_[i * lanes]); });
    for (int64_t key = 0; key < keys; ++key) {
      peaks.for_each([&](Floats& peak, int, int i) {
        peak = max(peak, Floats::load(scores + key * pitch + i * lanes));
      });
    }
    Tile<1, Vectors> sums;
    for (int64_t key = 0; key < keys; ++key) {
      sums.for_each([&](Floats& sum, int, int i) {
        float* place = scores + key * pitch + i * lanes;
        const Floats weight = weight_of(Floats::load(place) - peaks.sums[0][i]);
        weight.store(place);
        sum = sum + weight;
      });
    }
    sums.for_each([&](Floats& sum, int, int i) {
      const Floats factor = weight_of(Floats::load(&largest_[i * lanes]) - peaks.sums[0][i]);
      factor.store(&factors_[i * lanes]);
      peaks.sums[0][i].store(&largest_[i * lanes]);
      multiply_add(Floats::load(&sums_[i * lanes]), factor, sum).store(&sums_[i * lanes]);
    });
  }

  template <int Vectors>
  [[gnu::flatten, gnu::noinline]] void mix_values(int64_t key, int64_t keys, bool adds) const {
    const Heads<const float>& value = problem_.value;
    const Numbers left{value.row(item_, problem_.key_head(head_), key), 1, value.stride};
    BlockProduct{left, scratch_.scores, keys, scratch_.mixed, adds ? factors_.data() : nullptr}
        .run<Vectors>(value.size);
  }

  [[gnu::flatten, gnu::noinline]] void store_results() const {
    const Heads<float>& result = problem_.result;
    for (int64_t lane = 0; lane < count_; lane += lanes) {
      const int64_t queries = std::min(lanes, count_ - lane);
      for (int64_t i = 0; i < result.size; i += lanes) {
        const int64_t width = std::min(lanes, result.size - i);
        float* to = result.row(item_, head_, first_ + lane) + i;
        std::array<float, lanes> inverses;
        (1.0F / Floats::load(&sums_[lane])).store(inverses.data());
        for_each_column(scratch_.mixed + i * pitch + lane, pitch, width, queries,
                        [&](int64_t query, Floats numbers) {
                          (numbers * inverses[query]).store(to + query * result.stride, width);
                        });
      }
    }
    for (int64_t query = 0; problem_.zero_rows != ZeroRows::none && query < count_; ++query) {
      if (sums_[query] > 0) continue;
      if (sums_[query] == 0 || problem_.zero_rows == ZeroRows::undefined) {
        std::fill_n(result.row(item_, head_, first_ + query), result.size, 0.0F);
      }
    }
  }

  const Problem& problem_;
  Scratch scratch_;
  int64_t item_;
  int64_t head_;
  int64_t first_;
  int64_t count_;
  alignas(alignment) std::array<float, pitch> largest_;
  alignas(alignment) std::array<float, pitch> sums_;
  alignas(alignment) std::array<float, pitch> factors_;
};

// A few queries beyond the last whole vector go faster one by one than in a vector of their own.
int64_t tiled_queries(int64_t queries) {
  const int64_t rest = queries % lanes;
  return rest * 3 > lanes ? queries : queries - rest;
}

}  // namespace

ONNXCONV_SHARED bool suits_tiles(const Problem& problem) {
  return tiled_queries(problem.query.length) > 0;
}

ONNXCONV_SHARED void attend_by_tiles(Context& ctx, const Problem& problem) {
  const Heads<const float>& query = problem.query;
  const int64_t tiled = tiled_queries(query.length);
  const int64_t vectors = ceil_div(tiled, lanes);
  const int64_t blocks = ceil_div(vectors, most_vectors);
  const int64_t room = std::max(Scratch::rows(problem),
                                ceil_div((query.length - tiled) * problem.key.length, pitch)) *
                       pitch;
  const int64_t dense_room = ceil_div(DenseHead::room(problem), pitch) * pitch;
  const Tensor<float> memory = ctx.allocate<float>({ctx.threads(), room + dense_room});
  const auto run_blocks = [&](int64_t begin, int64_t end, int thread) {
    float* const scratch = memory.data() + thread * memory.dim(1);
    DenseHead dense(problem, scratch + room);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t head = task / blocks;
      const Problem& own = dense.of(head / query.heads, head % query.heads);
      // Blocks of nearly equal width spare the last one from being a single, slow vector.
      const int64_t first = vectors * (task % blocks) / blocks * lanes;
      const int64_t last = std::min(vectors * (task % blocks + 1) / blocks * lanes, tiled);
      QueryBlock(own, Scratch::at(scratch, own), head / query.heads, head % query.heads, first,
                 last - first)
          .attend();
      if (last < tiled) continue;
      attend_together(own, head * query.length + last, query.length - last, scratch);
    }
  };
  const double cost =
      0.7 * static_cast<double>(problem.key.length * (query.size + problem.value.size + 8));
  ctx.parallel_for(query.batch * query.heads * blocks, cost, run_blocks);
}

}  // namespace onnxconv::detail
