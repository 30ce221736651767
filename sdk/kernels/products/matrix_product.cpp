// A product is cut into blocks of rows by strips of columns, which threads share. A block meets its
// strip in slices of depth that fit in the second-level cache, tile by tile, while the next slice
// of weights is on its way from memory. The left operand is read where it lies.
#include "onnxconv/kernels/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace onnxconv {
namespace {

using simd::Floats;

constexpr int64_t strip_width = 64;
constexpr int64_t slice_depth = 512;
constexpr int64_t most_block_rows = 36 * tile_rows;
constexpr int64_t first_run = 0;

// Tiles of one size, one below the other, for one slice of depth.
struct TileJob {
  const float* const* a = nullptr;
  int64_t tiles = 0;
  const int64_t* run_offsets = nullptr;
  int64_t runs = 0;
  int64_t run_length = 0;
  Panels b;
  float* c = nullptr;
  int64_t c_stride = 0;
  int64_t columns = 0;
  const float* bias = nullptr;
  const float* residual = nullptr;
  const Clamp* clamp = nullptr;
  Activation activation;
};

// Spreads the fetching of what comes next, as four runs of `length` floats, over the tiles that
// work on a slice. They take turns among the runs.
class NextSlice {
 public:
  static constexpr int64_t panels = strip_width / panel_width;

  NextSlice(const Panels& slice, int64_t length, int64_t depth, int64_t tiles)
      : slice_(slice),
        step_(length > 0 && tiles > 1 ? ceil_div(length, depth * max_dim(tiles / panels, 1)) : 0),
        share_(step_ * depth) {}

  Lookahead take_share() {
    const int64_t offset = turn_ % panels * slice_.panel_stride + turn_ / panels * share_;
    turn_ += step_ > 0 ? 1 : 0;
    return {address_of(slice_.data, offset), static_cast<uintptr_t>(step_) * sizeof(float)};
  }

 private:
  Panels slice_;
  int64_t step_;
  int64_t share_;
  int64_t turn_ = 0;
};

template <int Rows, int Vectors>
void accumulate(Tile<Rows, Vectors>& tile, const TileJob& job, int64_t first, Lookahead lookahead) {
  std::array<const float*, Rows> a;
  std::copy_n(job.a + first, Rows, a.begin());
  Panels b = job.b;
  for (int64_t run = 0; run < job.runs; ++run) {
    int64_t k = job.run_offsets[run];
    const int64_t end = k + job.run_length;
    do {
      tile.add_outer_product([&](int row) { return a[row][k]; }, b);
      b.data += b.depth_stride;
      lookahead.advance();
    } while (++k != end);
  }
}

template <int Rows, int Vectors>
void finish(Tile<Rows, Vectors>& tile, const TileJob& job, int64_t start) {
  const int64_t stride = job.c_stride;
  const int64_t lanes = job.columns - int64_t{Vectors - 1} * Floats::size;
  const auto load = [lanes](const float* row, int64_t vector) {
    const float* from = row + vector * Floats::size;
    return vector + 1 < Vectors ? Floats::load(from) : Floats::load(from, lanes);
  };
  if (job.bias != nullptr) {
    tile.for_each([&](Floats& sum, int, int vector) { sum = sum + load(job.bias, vector); });
  }
  if (job.residual != nullptr) {
    tile.for_each([&](Floats& sum, int row, int vector) {
      sum = sum + load(job.residual + start + row * stride, vector);
    });
  }
  if (job.clamp != nullptr) tile.for_each([&](Floats& sum, int, int) { sum = (*job.clamp)(sum); });
  tile.for_each([c = job.c + start, stride, lanes](Floats& sum, int row, int64_t vector) {
    float* to = c + row * stride + vector * Floats::size;
    vector + 1 < Vectors ? sum.store(to) : sum.store(to, lanes);
  });
}

template <int Rows, int Vectors>
[[gnu::flatten]] void compute_tiles(const TileJob& job, NextSlice& next) {
  for (int64_t first = 0; first < job.tiles * Rows; first += Rows) {
    const int64_t start = first * job.c_stride;
    Tile<Rows, Vectors> tile;
    const float* needed_last = job.residual != nullptr ? job.residual : job.c;
    tile.for_each([&](Floats&, int row, int64_t vector) {
      const int64_t column = vector * Floats::size;
      if (column % panel_width == 0) prefetch(needed_last, start + row * job.c_stride + column);
    });
    accumulate(tile, job, first, next.take_share());
    finish(tile, job, start);
    job.activation(job.c + start, Rows, job.columns, job.c_stride);
  }
}

template <int... I>
constexpr auto tile_functions(std::integer_sequence<int, I...> /*indices*/) {
  return std::array{&compute_tiles<I / tile_vectors + 1, I % tile_vectors + 1>...};
}

// Computes `tiles` tiles of `rows` rows, and moves the job down past them.
void compute_tiles(int64_t tiles, int64_t rows, TileJob& job, NextSlice& next) {
  static constexpr auto functions =
      tile_functions(std::make_integer_sequence<int, tile_rows * tile_vectors>{});
  if (tiles == 0) return;
  job.tiles = tiles;
  const int64_t index = (rows - 1) * tile_vectors + (job.columns - 1) / Floats::size;
  functions[static_cast<size_t>(index)](job, next);
  job.a += tiles * rows;
  job.c += tiles * rows * job.c_stride;
  if (job.residual != nullptr) job.residual += tiles * rows * job.c_stride;
}

// The size of the equal parts, of at most `most` each, that cover `total`.
int64_t even_part(int64_t total, int64_t most) {
  return total <= most ? total : ceil_div(total, ceil_div(total, most));
}

class Blocks {
 public:
  Blocks(const MatrixProduct& product, int threads)
      : product_(product),
        runs_(product.run_offsets.empty() ? std::span(&first_run, 1) : product.run_offsets),
        run_length_(product.depth / std::ssize(runs_)),
        strips_(ceil_div(product.columns, strip_width)),
        strip_panels_(ceil_div(product.columns, panel_width) / max_dim(strips_, 1)),
        wider_strips_(ceil_div(product.columns, panel_width) - strip_panels_ * strips_) {
    // Weights that stay in the cache cost nothing to revisit, and short blocks write c in order.
    small_weights_ = product.depth * product.columns <= 64 * 1024;
    row_blocks_ = ceil_div(product.rows, small_weights_ ? 8 * tile_rows : most_block_rows);
    if (threads > 1 && row_blocks_ * strips_ < 8 * threads && strips_ % threads != 0) {
      row_blocks_ = std::min(ceil_div(row_blocks_, threads) * threads, product.rows);
    }
  }

  int64_t count() const { return row_blocks_ * strips_; }

  void compute(int64_t begin, int64_t end) const {
    std::array<const float*, most_block_rows> a;
    while (begin < end) {
      const int64_t block = begin / strips_;
      const int64_t first_row = product_.rows * block / row_blocks_;
      const int64_t rows = product_.rows * (block + 1) / row_blocks_ - first_row;
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t row = first_row + i;
        const int64_t* offsets = product_.row_offsets;
        a[i] = product_.a + (offsets != nullptr ? offsets[row] : row * product_.a_stride);
      }
      for (; begin < std::min(end, (block + 1) * strips_); ++begin) {
        compute_strip({a.data(), first_row, rows, strip_start(begin - block * strips_),
                       strip_start(begin - block * strips_ + 1)});
      }
    }
  }

 private:
  struct Block {
    const float* const* a;
    int64_t first_row;
    int64_t rows;
    int64_t first_column;
    int64_t end_column;
  };

  // Nearly equal strips, since a narrow one loads more than it multiplies.
  int64_t strip_start(int64_t strip) const {
    const int64_t panels = strip * strip_panels_ + std::min(strip, wider_strips_);
    return std::min(panels * panel_width, product_.columns);
  }

  // A slice is several whole runs, or a part of one.
  void compute_strip(const Block& block) const {
    if (product_.depth == 0) return compute_slice(block, 0, {});
    const int64_t runs = std::ssize(runs_);
    const int64_t part = even_part(run_length_, slice_depth);
    const int64_t group = runs == 1 ? 1 : even_part(runs, max_dim(slice_depth / run_length_, 1));
    for (int64_t run = 0; run < runs; run += group) {
      for (int64_t k = 0; k < run_length_; k += part) {
        const int64_t offset = runs_[static_cast<size_t>(run)] + k;
        TileJob job;
        job.run_offsets = group == 1 ? &offset : runs_.data() + run;
        job.runs = std::min(group, runs - run);
        job.run_length = std::min(part, run_length_ - k);
        compute_slice(block, run * run_length_ + k, job);
      }
    }
  }

  // Weights that stay in the cache leave the last strip free to fetch the next block of a.
  NextSlice next_slice(const Block& block, int64_t k, int64_t depth, int64_t tiles) const {
    const MatrixProduct& p = product_;
    const bool last_strip = block.end_column == p.columns;
    if (small_weights_ && last_strip && p.row_offsets == nullptr && p.a_stride == p.depth) {
      const int64_t length = block.rows * depth / NextSlice::panels;
      const int64_t start = (block.first_row + block.rows) * p.depth + k * block.rows;
      if (start < p.rows * p.depth) return {{p.a + start, length}, length, depth, tiles};
    }
    const Panels following = k + depth < p.depth ? p.b.from(k + depth, block.first_column)
                                                 : p.b.from(0, last_strip ? 0 : block.end_column);
    const bool wanted = p.cold && (!small_weights_ || block.first_row == 0);
    return {following, wanted ? depth * panel_width : 0, depth, tiles};
  }

  void compute_slice(const Block& block, int64_t k, TileJob job) const {
    const MatrixProduct& p = product_;
    const int64_t depth = job.runs * job.run_length;
    const bool last = k + depth == p.depth;
    const int64_t end = block.end_column;
    const float* residual = k == 0 ? p.residual : p.c;
    job.c_stride = p.c_stride;
    job.clamp = last && p.clamp ? &p.clamp : nullptr;
    job.activation = last ? p.activation : Activation();

    // Nearly equal tiles, since one of a single row would wait on its own sums.
    const int64_t tiles = ceil_div(block.rows, tile_rows);
    const int64_t short_rows = block.rows / tiles;
    const int64_t tall_tiles = block.rows - short_rows * tiles;
    NextSlice next =
        next_slice(block, k, depth, tiles * ceil_div(end - block.first_column, tile_columns));
    for (int64_t column = block.first_column; column < end; column += tile_columns) {
      const int64_t start = block.first_row * p.c_stride + column;
      job.a = block.a;
      job.b = p.b.from(k, column);
      job.c = p.c + start;
      job.columns = std::min<int64_t>(tile_columns, end - column);
      job.bias = k == 0 && p.bias != nullptr ? p.bias + column : nullptr;
      job.residual = residual != nullptr ? residual + start : nullptr;
      compute_tiles(tall_tiles, short_rows + 1, job, next);
      compute_tiles(tiles - tall_tiles, short_rows, job, next);
    }
  }

  const MatrixProduct& product_;
  std::span<const int64_t> runs_;
  int64_t run_length_;
  int64_t strips_;
  int64_t strip_panels_;
  int64_t wider_strips_;
  int64_t row_blocks_;
  bool small_weights_;
};

// One row only waits for memory, which is fastest when a few panels are read side by side. Each sum
// is split Ways ways to keep the adders busy.
template <int Count, int Ways>
[[gnu::flatten]] void multiply_row_by_panels(const MatrixProduct& p, int64_t column) {
  using Sums = Tile<1, Count * panel_width / Floats::size>;
  std::array<Sums, Ways> parts;
  const Panels b{p.b.from(0, column).data, p.b.panel_stride};
  const auto add = [&](Sums& part, int64_t k) {
    part.add_outer_product([&](int) { return p.a[k]; }, b.from(k, 0));
  };
  int64_t k = 0;
  for (; k + Ways <= p.depth; k += Ways) {
#pragma GCC unroll 4
    for (int i = 0; i < Ways; ++i) {
      add(parts[i], k + i);
    }
  }
  for (; k < p.depth; ++k) {
    add(parts[0], k);
  }
  parts[0].for_each([&](Floats sum, int, int64_t vector) {
    const int64_t j = column + vector * Floats::size;
    const int64_t lanes = std::min<int64_t>(Floats::size, p.columns - j);
    if (lanes <= 0) return;
#pragma GCC unroll 4
    for (int i = 1; i < Ways; ++i) {
      sum = sum + parts[i].sums[0][vector];
    }
    if (p.bias != nullptr) sum = sum + Floats::load(p.bias + j, lanes);
    if (p.residual != nullptr) sum = sum + Floats::load(p.residual + j, lanes);
    p.clamp(sum).store(p.c + j, lanes);
  });
}

void multiply_row(const MatrixProduct& p, int64_t first_panel, int64_t end_panel) {
  constexpr int together = std::clamp(Floats::size / 2, 1, 4);
  int64_t panel = first_panel;
  for (; panel + together <= end_panel; panel += together) {
    multiply_row_by_panels<together, simd::registers / 16>(p, panel * panel_width);
  }
  for (; panel < end_panel; ++panel) {
    multiply_row_by_panels<1, together>(p, panel * panel_width);
  }
  const int64_t begin = first_panel * panel_width;
  p.activation(p.c + begin, 1, std::min(end_panel * panel_width, p.columns) - begin, 0);
}

bool is_packed_row(const MatrixProduct& p) {
  const bool plain = p.row_offsets == nullptr && p.run_offsets.empty();
  return p.rows == 1 && plain && p.b.depth_stride == panel_width;
}

}  // namespace

void matrix_product(const MatrixProduct& product) {
  if (is_packed_row(product))
    return multiply_row(product, 0, ceil_div(product.columns, panel_width));
  const Blocks blocks(product, 1);
  blocks.compute(0, blocks.count());
}

void matrix_product(Context& ctx, const MatrixProduct& product) {
  if (is_packed_row(product)) {
    ctx.parallel_for(ceil_div(product.columns, panel_width),
                     0.7 * static_cast<double>(product.depth),
                     [&](int64_t begin, int64_t end) { multiply_row(product, begin, end); });
    return;
  }
  const Blocks blocks(product, ctx.threads());
  if (blocks.count() == 0) return;
  const double cost = product_cost(product.rows, product.columns, product.depth);
  ctx.parallel_for(blocks.count(), cost / static_cast<double>(blocks.count()),
                   [&](int64_t begin, int64_t end) { blocks.compute(begin, end); });
}

}  // namespace onnxconv
