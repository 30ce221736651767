#include "onnxconv/runtime/strided.hpp"

#include <algorithm>
#include <cstring>

#include "onnxconv/runtime/lanes.hpp"

namespace onnxconv::detail {
namespace {

// From this many bytes on, a call of memcpy takes little time beside its work.
constexpr int64_t long_run = 256;

// These copy a run. The first needs exactly `Size` bytes, and the second up to twice as many.
template <size_t Size>
struct OneMove {
  void operator()(char* to, const char* from) const { std::memcpy(to, from, Size); }
};

template <int64_t Size>
struct TwoMoves {
  int64_t length;
  void operator()(char* to, const char* from) const {
    std::memcpy(to, from, Size);
    std::memcpy(to + length - Size, from + length - Size, Size);
  }
};

struct ManyMoves {
  int64_t length;
  void operator()(char* to, const char* from) const {
    constexpr int64_t size = 32;
    for (int64_t i = 0; i < length - size; i += size) {
      std::memcpy(to + i, from + i, size);
    }
    std::memcpy(to + length - size, from + length - size, size);
  }
};

// Calls `loop` with the quickest way to copy a run of `length` bytes.
template <class Loop>
[[gnu::flatten, gnu::always_inline]] inline void with_copier(int64_t length, const Loop& loop) {
  if (length >= long_run) {
    return loop([=](char* to, const char* from) { std::copy_n(from, length, to); });
  }
  if (length > 64) return loop(ManyMoves{length});
  if (length > 32) return loop(TwoMoves<32>{length});
  if (length > 16) return loop(TwoMoves<16>{length});
  if (length > 8) return loop(TwoMoves<8>{length});
  if (length == 8) return loop(OneMove<8>{});
  if (length > 4) return loop(TwoMoves<4>{length});
  if (length == 4) return loop(OneMove<4>{});
  if (length == 3) return loop(TwoMoves<2>{length});
  if (length == 2) return loop(OneMove<2>{});
  if (length == 1) return loop(OneMove<1>{});
}

// Needs room for a vector at least.
template <class Word>
void fill_words(const char* from, char* to, int64_t total) {
  Word word;
  std::memcpy(&word, from, sizeof(word));
  const simd::Lanes<Word> words = simd::repeat_in_lanes(word);
  constexpr int64_t size = sizeof(words);
  for (int64_t i = 0; i < total - size; i += size) {
    std::memcpy(to + i, &words, size);
  }
  std::memcpy(to + total - size, &words, size);
}

// Fills `total` bytes with copies of a run.
void repeat_run(const char* from, int64_t length, char* to, int64_t total) {
  if (length == 1) return fill_words<uint8_t>(from, to, total);
  if (length == 2) return fill_words<uint16_t>(from, to, total);
  if (length == 4) return fill_words<uint32_t>(from, to, total);
  if (length == 8) return fill_words<uint64_t>(from, to, total);
  std::copy_n(from, length, to);
  // What is copied doubles while it stays in the nearest cache.
  for (int64_t done = length; done < total; done += length) {
    if (done <= 8192) length = done;
    std::copy_n(to, std::min(length, total - done), to + done);
  }
}

// The runs that lie side by side at each place of a line.
struct Columns {
  int64_t count = 1;
  int64_t from_step = 0;
  int64_t to_step = 0;
};

// Goes along the lines in pieces that stay in the cache while each column takes its turn.
void copy_lines(Context& ctx, const char* from, char* to, const Rows<2>& lines, Columns columns,
                int64_t length, int64_t size) {
  const int64_t bytes = columns.count * length * size;
  const int64_t piece =
      std::min(ceil_div(columns.count > 1 ? 16384 : 131072, bytes), lines.length());
  const int64_t pieces = ceil_div(lines.length(), piece);
  const int64_t from_step = lines.step(0) * size;
  const int64_t to_step = lines.step(1) * size;
  const auto copy_piece = [&](const Rows<2>::Offsets& offsets, int64_t first) {
    for (int64_t k = 0; k < columns.count; ++k) {
      copy_byte_runs(from + (offsets[0] + k * columns.from_step) * size + first * from_step,
                     from_step, to + (offsets[1] + k * columns.to_step) * size + first * to_step,
                     to_step, std::min(piece, lines.length() - first), length * size);
    }
  };
  const double cost = 5 + 0.05 * static_cast<double>(piece * bytes);
  ctx.parallel_for(lines.count() * pieces, cost, [&](int64_t begin, int64_t end) {
    lines.visit(begin / pieces, ceil_div(end, pieces), [&](int64_t line, const auto& offsets) {
      const int64_t stop = std::min(pieces, end - line * pieces);
      for (int64_t i = max_dim(begin - line * pieces, 0); i < stop; ++i) {
        copy_piece(offsets, i * piece);
      }
    });
  });
}

}  // namespace

ONNXCONV_SHARED void copy_byte_runs(const void* from, int64_t from_step, void* to, int64_t to_step,
                                    int64_t count, int64_t length) {
  const auto* const source = static_cast<const char*>(from);
  auto* const target = static_cast<char*>(to);
  if (from_step == 0 && to_step == length && length < long_run && count >= 16 &&
      count * length >= int64_t{simd::vector_bytes}) {
    return repeat_run(source, length, target, count * length);
  }
  with_copier(length, [=](const auto copy) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; ++i) {
      copy(target + i * to_step, source + i * from_step);
    }
  });
}

ONNXCONV_SHARED void copy_picked_bytes(const void* from, std::span<const int64_t> picks, void* to,
                                       int64_t length) {
  with_copier(length, [=](const auto copy) {
    const auto* const source = static_cast<const char*>(from);
    auto* target = static_cast<char*>(to);
#pragma GCC unroll 2
    for (const int64_t pick : picks) {
      copy(target, source + pick * length);
      target += length;
    }
  });
}

ONNXCONV_SHARED void copy_strided_bytes(Context& ctx, const void* from, void* to,
                                        const StridedRuns& runs, int64_t element_size) {
  Rows<2> rows(runs.shape, {runs.from_strides, runs.to_strides});
  int64_t length = runs.length;
  if (rows.count() == 0 || length == 0) return;
  if (rows.step(0) == length && rows.step(1) == length) {
    length *= rows.length();
    rows = rows.outer();
  }
  // A row of a few short runs would not repay a loop, so the copy goes down the columns.
  Columns columns;
  if (rows.length() < 16 && rows.length() < rows.outer().length() &&
      rows.length() * length * element_size < long_run) {
    columns = {rows.length(), rows.step(0), rows.step(1)};
    rows = rows.outer();
  }
  copy_lines(ctx, static_cast<const char*>(from), static_cast<char*>(to), rows, columns, length,
             element_size);
}

}  // namespace onnxconv::detail
