// Small codes as one stream of bits along an axis, the first in the lowest.
#pragma once

#include <bit>
#include <cstdint>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv {

/// Each group of codes is one number in the base `radix`, whose first digit is the lowest.
struct CodeFormat {
  int64_t axis = -1;
  int64_t radix = 2;
  int64_t group = 1;

  /// The bits of one group.
  int64_t width() const {
    uint64_t power = 1;
    for (int64_t i = 0; i < group; ++i) {
      power *= static_cast<uint64_t>(radix);
    }
    return static_cast<int64_t>(std::bit_width(power - 1));
  }
  int64_t words(int64_t count, int64_t word_bits) const {
    return ceil_div(ceil_div(count, group) * width(), word_bits);
  }
};

namespace detail {

// Calls `body(word, shift, done, mask)` for each word that holds a piece of a field: its bits from
// `done` on, as many as the mask has.
template <class Word, class Body>
void visit_pieces(int64_t start, int64_t width, const Body& body) {
  constexpr int64_t word_bits = 8 * sizeof(Word);
  for (int64_t done = 0; done < width;) {
    const int64_t shift = (start + done) % word_bits;
    const int64_t bits = min_dim(width - done, word_bits - shift);
    body((start + done) / word_bits, shift, done, (uint64_t{1} << bits) - 1);
    done += bits;
  }
}

}  // namespace detail

template <class Word>
Tensor<Word> pack_codes(Context& ctx, View<uint8_t> x, const CodeFormat& format) {
  const int axis = normalize_axis(format.axis, x.rank());
  Shape shape = x.shape();
  shape[axis] = format.words(shape[axis], 8 * sizeof(Word));
  Tensor<Word> y = ctx.filled(shape, Word{0});
  const Lines from = Lines::along(x.shape(), axis);
  const Lines to = Lines::along(shape, axis);
  const int64_t width = format.width();
  for (int64_t line = 0; line < from.count(); ++line) {
    for (int64_t first = 0; first < from.length; first += format.group) {
      uint64_t number = 0;
      for (int64_t i = min_dim(first + format.group, from.length) - 1; i >= first; --i) {
        number =
            number * static_cast<uint64_t>(format.radix) + x[from.start(line) + i * from.inner];
      }
      const auto write = [&](int64_t word, int64_t shift, int64_t done, uint64_t mask) {
        y[to.start(line) + word * to.inner] |= static_cast<Word>((number >> done & mask) << shift);
      };
      detail::visit_pieces<Word>(first / format.group * width, width, write);
    }
  }
  return y;
}

/// Gives `count` codes along the axis.
template <class Word>
Tensor<uint8_t> unpack_codes(Context& ctx, View<Word> x, int64_t count, const CodeFormat& format) {
  const int axis = normalize_axis(format.axis, x.rank());
  Shape shape = x.shape();
  shape[axis] = count;
  checked_size(shape);
  if (format.words(count, 8 * sizeof(Word)) != x.dim(axis)) {
    fail(x.dim(axis), " words cannot be the packed form of ", count, " codes");
  }
  Tensor<uint8_t> y = ctx.allocate<uint8_t>(shape);
  const Lines from = Lines::along(x.shape(), axis);
  const Lines to = Lines::along(shape, axis);
  const int64_t width = format.width();
  const auto radix = static_cast<uint64_t>(format.radix);
  for (int64_t line = 0; line < from.count(); ++line) {
    const Word* const words = x.data() + from.start(line);
    uint8_t* const codes = y.data() + to.start(line);
    for (int64_t first = 0, bit = 0; first < count; first += format.group, bit += width) {
      uint64_t number = 0;
      detail::visit_pieces<Word>(bit, width,
                                 [&](int64_t word, int64_t shift, int64_t done, uint64_t mask) {
                                   number |= (words[word * from.inner] >> shift & mask) << done;
                                 });
      for (int64_t i = first; i < min_dim(first + format.group, count); ++i, number /= radix) {
        codes[i * to.inner] = static_cast<uint8_t>(number % radix);
      }
    }
  }
  return y;
}

}  // namespace onnxconv
