// A long line is cut into blocks whose results are reduced in turn. That lets threads share it, and
// keeps a sum's rounding error small.
#include "onnxconv/kernels/reduce_lines.hpp"

#include <array>

#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::reducers {
namespace {

using simd::Floats;
constexpr int64_t line_lanes = Floats::size;
// Enough independent totals to hide the latency of a step.
constexpr int64_t line_unrolling = 4;

// The blocks of all the lines, numbered by `outer` first.
struct LineBlocks {
  Lines lines;
  int64_t longest;
  int64_t in_a_line = ceil_div(lines.length, longest);

  int64_t count() const { return lines.outer * in_a_line; }
  int64_t outer(int64_t block) const { return in_a_line == 1 ? block : block / in_a_line; }
  int64_t first(int64_t block) const { return (block - outer(block) * in_a_line) * longest; }
  int64_t offset(int64_t block) const {
    return (outer(block) * lines.length + first(block)) * lines.inner;
  }
  int64_t length(int64_t block) const { return std::min(longest, lines.length - first(block)); }
};

// Reduces `rows` rows, `stride` apart, of `Width` whole vectors.
template <class Reducer, int64_t Width>
[[gnu::always_inline]] inline std::array<Floats, Width> reduce_strip(const float* x, int64_t rows,
                                                                     int64_t stride) {
  std::array<Floats, Width> totals;
#pragma GCC unroll 4
  for (Floats& total : totals) {
    total = Reducer::template start<float>;
  }
  for (int64_t row = 0; row < rows; ++row, x += stride) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < Width; ++i) {
      totals[i] = Reducer::step(totals[i], Floats::load(x + i * line_lanes));
    }
  }
  return totals;
}

// Takes a few more elements into a vector of totals.
template <class Reducer>
[[gnu::always_inline]] inline Floats reduce_rest(Floats total, const float* x, int64_t count) {
  simd::sweep<float>(0, count, [&](auto at) {
    total = Reducer::step(total, at.load(x, Reducer::template start<float>));
  });
  return total;
}

// Reduces a dense run to one vector, whose lanes are still to be merged.
template <class Reducer>
Floats reduce_run(const float* x, int64_t count) {
  using Merge = typename Reducer::Merge;
  constexpr int64_t stride = line_unrolling * line_lanes;
  const auto totals = reduce_strip<Reducer, line_unrolling>(x, count / stride, stride);
  const Floats total =
      Merge::step(Merge::step(totals[0], totals[1]), Merge::step(totals[2], totals[3]));
  return reduce_rest<Reducer>(total, x + count / stride * stride, count % stride);
}

// Reduces a vector's worth of lines that are no longer than a vector. It reads past the last.
template <class Reducer>
Floats reduce_short_lines(const float* x, int64_t length) {
  std::array<Floats, line_lanes> rows;
#pragma GCC unroll 16
  for (int64_t i = 0; i < line_lanes; ++i) {
    rows[i] = Floats::load(x + i * length);
  }
  simd::transpose(rows);
  Floats total = Reducer::template start<float>;
#pragma GCC unroll 16
  for (int64_t k = 0; k < line_lanes; ++k) {
    if (k < length) total = Reducer::step(total, rows[k]);
  }
  return total;
}

// For inner == 1. One transposition merges the lanes of as many blocks as a vector has lanes.
template <class Reducer>
void reduce_runs(const float* x, const LineBlocks& blocks, int64_t begin, int64_t end, float* y) {
  constexpr float start = Reducer::template start<float>;
  const int64_t length = blocks.lines.length;
  for (; begin < end; begin += line_lanes) {
    const int64_t count = std::min(line_lanes, end - begin);
    const int64_t left = (blocks.count() - begin) * length;
    if (length <= line_lanes && (line_lanes - 1) * length + line_lanes <= left) {
      reduce_short_lines<Reducer>(x + begin * length, length).store(y + begin, count);
      continue;
    }
    std::array<Floats, line_lanes> totals;
    for (int64_t i = 0; i < line_lanes; ++i) {
      const int64_t block = begin + i;
      if (i >= count) {
        totals[i] = start;
      } else if (length < 2 * line_unrolling * line_lanes) {
        totals[i] = reduce_rest<Reducer>(start, x + block * length, length);
      } else {
        totals[i] = reduce_run<Reducer>(x + blocks.offset(block), blocks.length(block));
      }
    }
    simd::transpose(totals);
    Floats total = totals[0];
#pragma GCC unroll 16
    for (int64_t i = 1; i < line_lanes; ++i) {
      total = Reducer::Merge::step(total, totals[i]);
    }
    total.store(y + begin, count);
  }
}

// Reduces `rows` rows, `stride` apart, of at most `unrolled` vectors.
template <class Reducer>
void reduce_columns(const float* x, int64_t rows, int64_t columns, int64_t stride, float* y) {
  if (columns == line_unrolling * line_lanes) {
    const auto totals = reduce_strip<Reducer, line_unrolling>(x, rows, stride);
    for (int64_t i = 0; i < line_unrolling; ++i) {
      totals[i].store(y + i * line_lanes);
    }
    return;
  }
  for (int64_t column = 0; column < columns; column += line_lanes) {
    const int64_t count = std::min(line_lanes, columns - column);
    Floats total = Reducer::template start<float>;
    for (int64_t row = 0; row < rows; ++row) {
      total = Reducer::step(total, Floats::load(x + row * stride + column, count));
    }
    total.store(y + column, count);
  }
}

template <class Reducer>
void reduce_blocks(Context& ctx, const float* x, const LineBlocks& blocks, float* y) {
  const int64_t inner = blocks.lines.inner;
  const auto length = static_cast<double>(blocks.length(0));
  if (inner == 1) {
    return ctx.parallel_for(blocks.count(), 3 + 0.05 * length, [&](int64_t begin, int64_t end) {
      reduce_runs<Reducer>(x, blocks, begin, end, y);
    });
  }
  constexpr int64_t width = line_unrolling * line_lanes;
  const int64_t strips = ceil_div(inner, width);
  ctx.parallel_for(blocks.count() * strips, 5 + 2 * length, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t block = item / strips;
      const int64_t column = item % strips * width;
      reduce_columns<Reducer>(x + blocks.offset(block) + column, blocks.length(block),
                              std::min(width, inner - column), inner, y + block * inner + column);
    }
  });
}

}  // namespace

template <class Reducer>
Tensor<float> reduce_float_lines(Context& ctx, const float* x, const Lines& lines) {
  if (lines.length == 0 || lines.count() == 0) {
    return ctx.filled<float>({lines.outer, lines.inner}, Reducer::template start<float>);
  }
  // Each wide row of a block is a stream of its own, and the processor prefetches only so many.
  const int64_t rows = std::clamp<int64_t>(8192 / lines.inner, 16, 128);
  const LineBlocks blocks{.lines = lines, .longest = lines.inner == 1 ? 4096 : rows};
  Tensor<float> totals = ctx.allocate<float>({blocks.count(), lines.inner});
  reduce_blocks<Reducer>(ctx, x, blocks, totals.data());
  if (blocks.in_a_line == 1) return totals;
  return reduce_float_lines<typename Reducer::Merge>(ctx, totals.data(),
                                                     {lines.outer, blocks.in_a_line, lines.inner});
}

template Tensor<float> reduce_float_lines<Sum>(Context&, const float*, const Lines&);
template Tensor<float> reduce_float_lines<Product>(Context&, const float*, const Lines&);
template Tensor<float> reduce_float_lines<AbsoluteSum>(Context&, const float*, const Lines&);
template Tensor<float> reduce_float_lines<SquareSum>(Context&, const float*, const Lines&);
template Tensor<float> reduce_float_lines<Max>(Context&, const float*, const Lines&);
template Tensor<float> reduce_float_lines<Min>(Context&, const float*, const Lines&);

}  // namespace onnxconv::reducers
