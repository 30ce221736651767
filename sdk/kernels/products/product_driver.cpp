// A product is cut into blocks of rows by strips of columns, which threads share. A block meets its
// strip in slices of depth that fit in the second-level cache, tile by tile, while the next slice
// of weights is on its way from memory.
#include "onnxconv/kernels/product_driver.hpp"

namespace onnxconv::products {
namespace {

constexpr int64_t tall_block = 216;
// Weights that stay in the cache cost nothing to revisit, and short blocks write in order.
constexpr int64_t short_block = 48;

// The size of the equal parts, of at most `most` each, that cover `total`.
int64_t even_part(int64_t total, int64_t most) {
  return total <= most ? total : ceil_div(total, ceil_div(total, most));
}

// Fetches ranges of `length` words that are `stride` words apart, during `tiles` tiles of `steps`.
NextSlice fetch(uintptr_t address, int64_t stride, int64_t length, int64_t steps, int64_t tiles) {
  const int64_t step = word_size * ceil_div(length, steps * max_dim(tiles / strip_panels, 1));
  return {{address, static_cast<uintptr_t>(step)},
          static_cast<uintptr_t>(word_size * stride),
          static_cast<uintptr_t>(step * steps)};
}

class ProductBlocks {
 public:
  ProductBlocks(const Microkernel& kernel, const Operands& operands, int threads)
      : sizes_(kernel.blocking),
        functions_(kernel.functions),
        operands_(operands),
        a_(operands.a),
        run_steps_(ceil_div(a_.run_length, sizes_.step)),
        strips_(ceil_div(operands.columns, sizes_.strip_width)),
        narrow_panels_(ceil_div(operands.columns, panel_width) / strips_),
        wider_strips_(ceil_div(operands.columns, panel_width) - narrow_panels_ * strips_),
        cached_(a_.depth() * operands.columns <= sizes_.cached_weights),
        row_blocks_(ceil_div(a_.count, cached_ ? cached_rows() : tall_block)) {
    if (threads > 1 && count() < 8 * threads && strips_ % threads != 0) {
      row_blocks_ = std::min(ceil_div(row_blocks_, threads) * threads, a_.count);
    }
    // A slice is several whole runs, or a part of one.
    slice_steps_ = even_part(run_steps_, sizes_.slice_depth);
    if (runs() > 1 && run_steps_ > 0) {
      slice_runs_ = even_part(runs(), max_dim(sizes_.slice_depth / run_steps_, 1));
    }
  }

  int64_t count() const { return row_blocks_ * strips_; }

  void compute(int64_t begin, int64_t end) const {
    std::array<const void*, tall_block> starts;
    for (int64_t index = begin / strips_; begin < end; ++index) {
      Block block{.a = starts.data(), .first_row = a_.count * index / row_blocks_};
      block.rows = a_.count * (index + 1) / row_blocks_ - block.first_row;
      // Nearly equal tiles, since one of a single row would wait on its own sums.
      block.tiles = ceil_div(block.rows, sizes_.tile_rows);
      block.short_rows = block.rows / block.tiles;
      find_starts(block, starts.data());
      // A lone tile revisits no weights, so strips matter only for fetching ahead.
      const bool at_once = block.tiles == 1 && operands_.cold_weights == nullptr;
      for (const int64_t stop = std::min(end, (index + 1) * strips_); begin < stop;) {
        block.first_column = strip_start(begin - index * strips_);
        begin = at_once ? stop : begin + 1;
        block.end_column = strip_start(begin - index * strips_);
        compute_strip(block);
      }
    }
  }

 private:
  struct Block {
    const void* const* a;
    int64_t first_row;
    int64_t rows = 0;
    int64_t tiles = 0;
    int64_t short_rows = 0;
    int64_t first_column = 0;
    int64_t end_column = 0;
  };

  // Short rows need more of them to repay the work on a block.
  int64_t cached_rows() const {
    const int64_t row_bytes = (a_.depth() + operands_.columns) * sizes_.left_size;
    return std::clamp<int64_t>(16 * 1024 / row_bytes / 24 * 24, short_block, tall_block);
  }
  int64_t runs() const { return std::ssize(a_.runs); }
  int64_t tile_width() const { return sizes_.tile_vectors * sizes_.vector_width; }
  const char* left_at(int64_t offset) const {
    return static_cast<const char*>(a_.data) + offset * sizes_.left_size;
  }

  void find_starts(const Block& block, const void** starts) const {
    const LeftRows a = a_;
    const char* const left = left_at(0);
    const int64_t size = sizes_.left_size;
    const int64_t rows = block.rows;
    if (a.starts != nullptr) {
      std::transform(a.starts + block.first_row, a.starts + block.first_row + rows, starts,
                     [=](int64_t start) { return left + start * size; });
      return;
    }
    for (int64_t i = 0, offset = block.first_row * a.stride * size; i < rows; ++i) {
      starts[i] = left + std::exchange(offset, offset + a.stride * size);
    }
  }

  // Nearly equal strips, since a narrow one loads more than it multiplies.
  int64_t strip_start(int64_t strip) const {
    const int64_t panels = strip * narrow_panels_ + std::min(strip, wider_strips_);
    return std::min(panels * panel_width, operands_.columns);
  }

  void compute_strip(const Block& block) const {
    Tiles tiles;
    if (run_steps_ == 0) return compute_slice(block, tiles);
    for (int64_t run = 0; run < runs(); run += slice_runs_) {
      for (int64_t k = 0; k < run_steps_; k += slice_steps_) {
        const int64_t offset = a_.runs[static_cast<size_t>(run)] + k * sizes_.step;
        const int64_t count = std::min(slice_runs_, runs() - run);
        const int64_t length = std::min(slice_steps_, run_steps_ - k);
        tiles.runs = {count == 1 ? &offset : a_.runs.data() + run, static_cast<size_t>(count)};
        tiles.run_length = length * sizes_.step;
        tiles.first_step = run * run_steps_ + k;
        tiles.last = tiles.first_step + count * length == runs() * run_steps_;
        tiles.next = next_slice(block, tiles, count * length);
        compute_slice(block, tiles);
      }
    }
  }

  // Each slice fetches as large a share as it has of the work.
  NextSlice share_of_upcoming(const Block& block, const Tiles& slice, int64_t steps,
                              int64_t tiles) const {
    const int64_t depth = runs() * run_steps_;
    const int64_t cells = block.rows * (block.end_column - block.first_column);
    const int64_t before = block.first_row * operands_.columns + block.rows * block.first_column;
    const auto bytes = [&](int64_t work) {
      return static_cast<int64_t>(static_cast<double>(operands_.upcoming.size()) *
                                  static_cast<double>(work) /
                                  static_cast<double>(a_.count * operands_.columns * depth));
    };
    const int64_t first = bytes(before * depth + cells * slice.first_step);
    const int64_t length = ceil_div(bytes(cells * steps), word_size * strip_panels);
    return fetch(address_of(operands_.upcoming.data(), first), length, length, steps, tiles);
  }

  NextSlice next_slice(const Block& block, const Tiles& slice, int64_t steps) const {
    const NextSlice nothing{{address_of(left_at(0))}};
    const int64_t width = block.end_column - block.first_column;
    if (block.tiles == 1 && width <= tile_width()) return nothing;
    const int64_t tiles = block.tiles * ceil_div(width, tile_width());
    if (!operands_.upcoming.empty()) return share_of_upcoming(block, slice, steps, tiles);
    const bool last_strip = block.end_column == operands_.columns;
    // Weights that stay in the cache leave the last strip free to fetch the next block of rows.
    const int64_t next_row = block.first_row + block.rows;
    if (cached_ && last_strip && next_row < a_.count && !a_.starts && a_.stride == a_.depth()) {
      const int64_t step_size = block.rows * sizes_.step * sizes_.left_size;
      const int64_t length = steps * step_size / (word_size * strip_panels);
      const char* rows = left_at(a_.start(next_row));
      return fetch(address_of(rows, slice.first_step * step_size), length, length, steps, tiles);
    }
    if (operands_.cold_weights == nullptr || (cached_ && block.first_row > 0)) return nothing;
    const int64_t depth = runs() * run_steps_;
    const int64_t words =
        slice.last ? (last_strip ? 0 : block.end_column * depth)
                   : block.first_column * depth + (slice.first_step + steps) * panel_width;
    return fetch(address_of(static_cast<const char*>(operands_.cold_weights), word_size * words),
                 depth * panel_width, steps * panel_width, steps, tiles);
  }

  void compute_slice(const Block& block, Tiles& tiles) const {
    const int64_t tall_rows =
        (block.rows - block.short_rows * block.tiles) * (block.short_rows + 1);
    for (int64_t column = block.first_column; column < block.end_column; column += tile_width()) {
      tiles.first_column = column;
      tiles.columns = std::min(tile_width(), block.end_column - column);
      const int64_t vectors = tiles.columns == tile_width()
                                  ? sizes_.tile_vectors
                                  : ceil_div(tiles.columns, sizes_.vector_width);
      const auto compute = [&](int64_t first, int64_t end, int64_t height) {
        tiles.a = block.a + first;
        tiles.first_row = block.first_row + first;
        tiles.rows = end - first;
        functions_[(height - 1) * sizes_.tile_vectors + vectors - 1](operands_, tiles);
      };
      if (tall_rows > 0) compute(0, tall_rows, block.short_rows + 1);
      compute(tall_rows, block.rows, block.short_rows);
    }
  }

  const Blocking& sizes_;
  const TileFunction* functions_;
  const Operands& operands_;
  const LeftRows& a_;
  int64_t run_steps_;
  int64_t strips_;
  int64_t narrow_panels_;
  int64_t wider_strips_;
  bool cached_;
  int64_t row_blocks_;
  int64_t slice_steps_ = 0;
  int64_t slice_runs_ = 1;
};

}  // namespace

ONNXCONV_SHARED void compute_product(Context* ctx, const Microkernel& kernel,
                                     const Operands& operands, double cost) {
  if (operands.a.count == 0 || operands.columns == 0) return;
  const ProductBlocks blocks(kernel, operands, ctx != nullptr ? ctx->threads() : 1);
  if (ctx == nullptr) return blocks.compute(0, blocks.count());
  ctx->parallel_for(blocks.count(), cost / static_cast<double>(blocks.count()),
                    [&](int64_t begin, int64_t end) { blocks.compute(begin, end); });
}

}  // namespace onnxconv::products
