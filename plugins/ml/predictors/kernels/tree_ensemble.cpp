#include "onnxconv/kernels/tree_ensemble.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

#include "onnxconv/kernels/tree_node.hpp"

namespace onnxconv::detail {
namespace {

// A single walk waits for memory at every step, so this many run side by side: one tree for
// several rows or, for the last few rows, several trees for one row.
constexpr int walks = 8;
using WalkLanes = std::array<int32_t, walks>;

template <class T>
class Walker {
 public:
  explicit Walker(const Forest<T>& forest)
      : forest_(forest), width_(forest.columns.size() + 1), targets_(forest.base.size()) {}

  int64_t width() const { return width_; }

  // Scores `groups * lanes` rows, tree by tree so that each stays in the cache.
  void score_groups(const T* x, int64_t features, int64_t groups, T* columns, T* scores) const {
    for (int64_t row = 0; row < groups * walks; row += walks) {
      load<walks>(x + row * features, features, columns + row * width_);
    }
    for (int32_t tree = 0; tree < forest_.trees; ++tree) {
      for (int64_t group = 0; group < groups; ++group) {
        WalkLanes roots;
        roots.fill(tree);
        const WalkLanes leaves = descend<walks>(roots, columns + group * walks * width_);
        cast_votes(leaves, walks, scores + group * walks * targets_, targets_);
      }
    }
  }

  void score_row(const T* x, T* columns, T* scores) const {
    load<1>(x, 0, columns);
    for (int64_t tree = 0; tree < forest_.trees; tree += walks) {
      const int64_t count = std::min<int64_t>(walks, forest_.trees - tree);
      WalkLanes roots;
      for (int lane = 0; lane < walks; ++lane) {
        roots[lane] = static_cast<int32_t>(lane < count ? tree + lane : tree);
      }
      cast_votes(descend<1>(roots, columns), count, scores, 0);
    }
  }

 private:
  using Node = TreeNode<T>;

  template <class Field>
  Field read(int32_t node, size_t offset) const {
    const auto* nodes = reinterpret_cast<const std::byte*>(forest_.nodes.data());
    Field field;
    std::memcpy(&field, nodes + static_cast<uint32_t>(node) * sizeof(Node) + offset, sizeof(field));
    return field;
  }

  // Interleaves the columns of `Rows` rows.
  template <int Rows>
  void load(const T* __restrict x, int64_t stride, T* __restrict columns) const {
    std::fill_n(columns, Rows, std::numeric_limits<T>::quiet_NaN());
    for (const int32_t feature : forest_.columns) {
      const T sign = feature < 0 ? -1 : 1;
      const T* from = x + std::max(feature, ~feature);
      columns += Rows;
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
        columns[row] = sign * from[row * stride];
      }
    }
  }

  // Walks from these nodes to their leaves. `columns` holds `Rows` rows, interleaved.
  template <int Rows>
  WalkLanes descend(WalkLanes nodes, const T* columns) const {
    uint32_t moving = 0;
    do {
      moving = 0;
#pragma GCC unroll 8
      for (int lane = 0; lane < walks; ++lane) {
        const auto column = read<uint32_t>(nodes[lane], offsetof(Node, column));
        const T threshold = read<T>(nodes[lane], offsetof(Node, threshold));
        const bool second = !(columns[size_t{column} * Rows + lane % Rows] <= threshold);
        nodes[lane] = read<int32_t>(nodes[lane], offsetof(Node, first)) + int32_t{second};
        moving |= column;
      }
    } while (moving != 0);
    return nodes;
  }

  // Votes are added in the order of the trees, so a row's scores do not depend on its batch.
  void cast_votes(const WalkLanes& leaves, int64_t count, T* scores, int64_t stride) const {
    const auto cast = [&](auto combine) {
      for (int64_t lane = 0; lane < count; ++lane, scores += stride) {
        auto vote = read<int32_t>(leaves[lane], offsetof(Node, vote));
        for (; forest_.targets[vote] < 0; ++vote) {
          combine(scores[~forest_.targets[vote]], forest_.votes[vote]);
        }
        combine(scores[forest_.targets[vote]], forest_.votes[vote]);
      }
    };
    if (forest_.aggregate == Aggregate::min) {
      cast([](T& score, T vote) { score = std::fmin(score, vote); });
    } else if (forest_.aggregate == Aggregate::max) {
      cast([](T& score, T vote) { score = std::fmax(score, vote); });
    } else {
      cast([](T& score, T vote) { score += vote; });
    }
  }

  const Forest<T>& forest_;
  int64_t width_;
  int64_t targets_;
};

bool picks_one(Aggregate aggregate) {
  return aggregate == Aggregate::min || aggregate == Aggregate::max;
}

template <class T>
void finish(const Tensor<T>& scores, const Forest<T>& forest) {
  const bool picks = picks_one(forest.aggregate);
  const auto divisor = static_cast<T>(forest.aggregate == Aggregate::average ? forest.trees : 1);
  for (T* score = scores.begin(); score != scores.end();) {
    for (const T base : forest.base) {
      *score = (picks && std::isnan(*score) ? 0 : *score / divisor) + base;
      ++score;
    }
  }
}

}  // namespace

template <class T>
Tensor<T> score_forest(Context& ctx, const View<T>& x, const Forest<T>& forest) {
  const int64_t rows = x.dim(0);
  const int64_t features = x.dim(1);
  for (const int32_t column : forest.columns) {
    const int64_t feature = std::max(column, ~column);
    if (feature >= features) fail("a tree tests feature ", feature, ", but a row has ", features);
  }
  const int64_t targets = forest.base.size();
  const T no_vote = picks_one(forest.aggregate) ? std::numeric_limits<T>::quiet_NaN() : 0;
  Tensor<T> scores = ctx.filled<T>({rows, targets}, no_vote);

  const Walker<T> walker(forest);
  const int64_t groups = rows / walks;
  constexpr int64_t cached_values = 1 << 15;
  const int64_t block = std::clamp<int64_t>(cached_values / (walks * walker.width()), 1, 128);
  const int64_t room = max_dim(std::min(block, groups) * walks, 1) * walker.width();
  const Tensor<T> columns = ctx.allocate<T>({ctx.threads(), room});
  const double cost = 8.0 * static_cast<double>(forest.trees);
  ctx.parallel_for(groups, cost * walks, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t group = begin; group < end; group += block) {
      walker.score_groups(x.data() + group * walks * features, features,
                          std::min(block, end - group), columns.data() + thread * room,
                          scores.data() + group * walks * targets);
    }
  });
  ctx.parallel_for(rows % walks, cost, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t row = groups * walks + begin; row < groups * walks + end; ++row) {
      walker.score_row(x.data() + row * features, columns.data() + thread * room,
                       scores.data() + row * targets);
    }
  });
  finish(scores, forest);
  return scores;
}

template Tensor<float> score_forest(Context&, const View<float>&, const Forest<float>&);
template Tensor<double> score_forest(Context&, const View<double>&, const Forest<double>&);

}  // namespace onnxconv::detail
