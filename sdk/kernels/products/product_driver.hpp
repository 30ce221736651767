// The driver of every matrix product. It cuts the work to fit the caches, shares it among threads
// and fetches ahead. It knows no element type: a microkernel does the arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/prefetch.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv::products {

/// A panel of weights has a word for each column and step of depth: a float, or four bytes.
inline constexpr int64_t word_size = 4;
inline constexpr int64_t strip_panels = 4;
inline constexpr std::array<int64_t, 1> one_run{0};

/// The left operand, which is read where it lies. Each row is one or more runs of equal length.
struct LeftRows {
  const void* data = nullptr;
  int64_t count = 0;
  int64_t run_length = 0;
  /// Where each run starts in its row.
  std::span<const int64_t> runs = one_run;
  /// Where each row starts. If it is null, they are `stride` apart.
  const int64_t* starts = nullptr;
  int64_t stride = run_length;

  int64_t depth() const { return std::ssize(runs) * run_length; }
  int64_t start(int64_t row) const { return starts != nullptr ? starts[row] : row * stride; }
};

/// What the driver needs of a product. A microkernel derives from it to add the rest.
struct Operands {
  LeftRows a;
  int64_t columns = 0;
  /// The packed weights, if they are probably not in the cache yet.
  const void* cold_weights = nullptr;
  /// Or memory that the caller reads once the product is done.
  std::span<const std::byte> upcoming = {};
};

/// Spreads the fetching of what comes next, as `strip_panels` ranges of memory, over the tiles that
/// work on a slice. They take turns among the ranges.
struct NextSlice {
  Lookahead first;
  uintptr_t stride = 0;
  uintptr_t share = 0;
  uintptr_t turn = 0;

  Lookahead take_share() {
    const uintptr_t offset = turn % strip_panels * stride + turn / strip_panels * share;
    ++turn;
    return {first.address + offset, first.step};
  }
};

/// Tiles of one size, one below the other, for one slice of depth.
struct Tiles {
  /// Where the rows of all the tiles start in the left operand.
  const void* const* a = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t first_row = 0;
  int64_t first_column = 0;
  /// The slice, as whole steps of each row.
  std::span<const int64_t> runs;
  int64_t run_length = 0;
  /// The steps of depth ahead of the slice, and whether none come after it.
  int64_t first_step = 0;
  bool last = true;
  NextSlice next;
};

/// The sizes that suit a microkernel.
struct Blocking {
  /// The bytes in an element of the left operand, and the elements that one word of weights meets.
  int64_t left_size = 0;
  int64_t step = 1;
  /// The largest tile has `tile_rows` rows and `tile_vectors` times `vector_width` columns.
  int tile_rows = 1;
  int tile_vectors = 1;
  int64_t vector_width = 0;
  /// The columns that a thread takes at a time, in whole panels.
  int64_t strip_width = strip_panels * panel_width;
  /// The most steps in a slice. A microkernel that cannot resume a sum leaves this as it is.
  int64_t slice_depth = int64_t{1} << 60;
  /// Up to this many weights stay in the cache.
  int64_t cached_weights = 128 * 1024;
};

using TileFunction = void (*)(const Operands& operands, Tiles& tiles);

struct Microkernel {
  Blocking blocking;
  /// [tile_rows][tile_vectors], from the smallest.
  const TileFunction* functions;
};

template <class Kernel, int Rows, int Vectors>
[[gnu::flatten]] void compute_tiles(const Operands& operands, Tiles& tiles) {
  const auto& own = static_cast<const typename Kernel::Product&>(operands);
  Kernel::template multiply<Rows, Vectors>(own, tiles);
}

template <class Kernel, int Vectors = Kernel::blocking.tile_vectors>
inline constexpr auto tile_functions = []<int... I>(std::integer_sequence<int, I...>) {
  constexpr int64_t width = Vectors * Kernel::blocking.vector_width;
  static_assert(width % panel_width == 0 || panel_width % width == 0, "tiles must suit the panels");
  return std::array{&compute_tiles<Kernel, I / Vectors + 1, I % Vectors + 1>...};
}(std::make_integer_sequence<int, Kernel::blocking.tile_rows * Vectors>{});

/// Describes a class that has a `blocking`, a `Product` that derives from Operands, and a static
/// `multiply<Rows, Vectors>(product, tiles)`, which sums the tiles and writes their results.
template <class Kernel>
inline constexpr Microkernel microkernel{Kernel::blocking, tile_functions<Kernel>.data()};

/// Computes a product that takes about `cost` nanoseconds. Without a context, it uses this thread.
void compute_product(Context* ctx, const Microkernel& kernel, const Operands& operands,
                     double cost = 0);

/// For a product of one row, which needs no blocking: shares its columns in multiples of `unit`,
/// each of which takes about `cost` nanoseconds, and calls `body(first, end)` for them.
template <class Body>
void share_row(Context* ctx, int64_t columns, int64_t unit, double cost, const Body& body) {
  if (ctx == nullptr || ctx->threads() == 1) return body(0, columns);
  ctx->parallel_for(ceil_div(columns, unit), cost, [&](int64_t begin, int64_t end) {
    body(begin * unit, std::min(end * unit, columns));
  });
}

/// Some rows and columns of product number `index`.
struct Piece {
  int64_t index;
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t columns;
};

/// Products of one size whose right operands must first be unpacked, or packed. That is done a
/// strip at a time, which then stays in the cache while the rows meet it.
struct Strips {
  int64_t count = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  /// The floats of scratch memory that a column needs.
  int64_t room = 0;

  /// Calls `body(piece, scratch)` on the context's threads. One product takes about `cost`.
  template <class Body>
  void share(Context& ctx, double cost, const Body& body) const {
    const int64_t width = std::min(columns, (depth <= 128 ? 4 : 1) * strip_panels * panel_width);
    const int64_t strips = ceil_div(columns, width);
    const int64_t threads = ctx.threads();
    // Each part of the rows unpacks the strip anew, which pays only if threads would be idle.
    const bool uneven = count * strips < 4 * threads && count * strips % threads != 0;
    const int64_t parts = uneven ? std::clamp<int64_t>(rows / 12, 1, threads) : 1;
    const int64_t size = ceil_div(width, panel_width) * panel_width * room;
    const Tensor<float> scratch = ctx.allocate<float>({threads, size});
    const auto compute = [&](int64_t begin, int64_t end, int thread) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t row = rows * (i % parts) / parts;
        const int64_t column = i / parts % strips * width;
        body(Piece{i / parts / strips, row, rows * (i % parts + 1) / parts - row, column,
                   std::min(width, columns - column)},
             scratch.data() + thread * size);
      }
    };
    ctx.parallel_for(count * strips * parts, cost / static_cast<double>(strips * parts), compute);
  }
};

}  // namespace onnxconv::products
