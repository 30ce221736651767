#include "onnxconv/kernels/transpose.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace onnxconv::detail {
namespace {

#if defined(__AVX512F__)
constexpr int widest_vector = 64;
#elif defined(__AVX2__)
constexpr int widest_vector = 32;
#else
constexpr int widest_vector = 16;
#endif

// Element (row, column) goes from `from[column * from_stride + row]` to
// `to[row * to_stride + column]`. Bytes stand in for any type of their size.
template <class Word>
struct Matrix {
  const char* from;
  char* to;
  int64_t from_stride;
  int64_t to_stride;
  int64_t rows;
  int64_t columns;

  const char* source(int64_t row, int64_t column) const {
    return from + (column * from_stride + row) * sizeof(Word);
  }
  char* target(int64_t row, int64_t column) const {
    return to + (row * to_stride + column) * sizeof(Word);
  }
};

// A square of N by N elements, in N vector registers.
template <class Word, int N>
struct Square {
  using Vector [[gnu::vector_size(N * sizeof(Word))]] = Word;

  // Shuffles between the halves of a vector of 32 bytes are slow, so the loads cross those.
  static constexpr int span = sizeof(Vector) == 32 ? N / 2 : N;

  template <int First, int... I>
  static Vector zip(Vector a, Vector b, [[maybe_unused]] std::integer_sequence<int, I...> lanes) {
    return __builtin_shufflevector(a, b, (I / span * span + First + I % span / 2 + I % 2 * N)...);
  }

  template <int... I>
  static Vector load(const Matrix<Word>& matrix, int64_t row, int64_t column, int line,
                     [[maybe_unused]] std::integer_sequence<int, I...> lanes) {
    using Part [[gnu::vector_size(span * sizeof(Word))]] = Word;
    Part parts[N / span];
    for (int i = 0; i < N / span; ++i) {
      std::memcpy(&parts[i],
                  matrix.source(row + line / span * span, column + line % span + i * span),
                  sizeof(Part));
    }
    return __builtin_shufflevector(parts[0], parts[N / span - 1], I...);
  }

  // Zipping the two halves of `span` lines log2(span) times transposes them.
  static void transpose(const Matrix<Word> matrix, int64_t row, int64_t column) {
    constexpr std::make_integer_sequence<int, N> lanes;
#pragma GCC unroll 2
    for (int first = 0; first < N; first += span) {
      Vector lines[span];
#pragma GCC unroll 16
      for (int i = 0; i < span; ++i) {
        lines[i] = load(matrix, row, column, first + i, lanes);
      }
#pragma GCC unroll 4
      for (int round = 0; round < __builtin_ctz(span); ++round) {
        Vector zipped[span];
#pragma GCC unroll 8
        for (int i = 0; i < span / 2; ++i) {
          zipped[2 * i] = zip<0>(lines[i], lines[i + span / 2], lanes);
          zipped[2 * i + 1] = zip<span / 2>(lines[i], lines[i + span / 2], lanes);
        }
#pragma GCC unroll 16
        for (int i = 0; i < span; ++i) {
          lines[i] = zipped[i];
        }
      }
#pragma GCC unroll 16
      for (int i = 0; i < span; ++i) {
        std::memcpy(matrix.target(row + first + i, column), &lines[i], sizeof(Vector));
      }
    }
  }
};

// Covers the matrix with the largest squares that fit. The last ones overlap their neighbours.
template <class Word, int N>
void transpose_by_squares(const Matrix<Word> matrix) {
  if constexpr (N * sizeof(Word) < 16) {
    for (int64_t row = 0; row < matrix.rows; ++row) {
      for (int64_t column = 0; column < matrix.columns; ++column) {
        std::memcpy(matrix.target(row, column), matrix.source(row, column), sizeof(Word));
      }
    }
  } else if (matrix.rows < N || matrix.columns < N) {
    transpose_by_squares<Word, N / 2>(matrix);
  } else {
    // Squares side by side fill whole cache lines of the result.
    constexpr int64_t line = sizeof(Word) >= 4 ? alignment / sizeof(Word) : N;
    for (int64_t first = 0; first < matrix.columns; first += line) {
      const int64_t end = std::min(first + line, matrix.columns);
      for (int64_t row = 0; row < matrix.rows; row += N) {
        for (int64_t column = first; column < end; column += N) {
          Square<Word, N>::transpose(matrix, std::min(row, matrix.rows - N),
                                     std::min(column, matrix.columns - N));
        }
      }
    }
  }
}

// The colours of an image are too few for a square, but the compiler vectorises these loops.
template <class Word, int Count>
void interleave(const char* __restrict from, char* __restrict to, int64_t stride, int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (int k = 0; k < Count; ++k) {
      std::memcpy(to + (i * Count + k) * sizeof(Word), from + (k * stride + i) * sizeof(Word),
                  sizeof(Word));
    }
  }
}

template <class Word, int Count>
void deinterleave(const char* __restrict from, char* __restrict to, int64_t stride,
                  int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (int k = 0; k < Count; ++k) {
      std::memcpy(to + (k * stride + i) * sizeof(Word), from + (i * Count + k) * sizeof(Word),
                  sizeof(Word));
    }
  }
}

template <class Word, int Count>
bool transpose_thin(const Matrix<Word>& matrix) {
  if (matrix.columns == Count && matrix.to_stride == Count) {
    interleave<Word, Count>(matrix.from, matrix.to, matrix.from_stride, matrix.rows);
  } else if (matrix.rows == Count && matrix.from_stride == Count) {
    deinterleave<Word, Count>(matrix.from, matrix.to, matrix.to_stride, matrix.columns);
  } else {
    return false;
  }
  return true;
}

template <class Word>
void transpose_matrix(const Matrix<Word>& matrix) {
  if (transpose_thin<Word, 3>(matrix)) return;
  if constexpr (sizeof(Word) == 4) {
    if (!transpose_thin<Word, 2>(matrix)) transpose_by_squares<Word, widest_vector / 4>(matrix);
  } else {
    transpose_by_squares<Word, 16 / sizeof(Word)>(matrix);
  }
}

// Transposes between the result's last axis and the one along which the input is dense, in bands
// of the latter that are small enough for the cache and for sharing between threads.
template <class Word>
void transpose_bands(Context& ctx, const void* from, void* to, const Shape& shape,
                     const Shape& strides) {
  const auto dense =
      static_cast<int>(std::find(strides.begin(), strides.end(), 1) - strides.begin());
  const int64_t columns = shape.back();
  const int64_t band = 32 * ceil_div(128, columns);
  const int64_t bands = std::max<int64_t>(shape[dense] / band, 1);
  const Shape to_strides = dense_strides(shape);

  Shape loops;
  std::array<Shape, 2> steps;
  const auto add_loop = [&](int axis, int64_t count, int64_t step) {
    loops.push_back(count);
    steps[0].push_back(strides[axis] * step);
    steps[1].push_back(to_strides[axis] * step);
  };
  for (int axis = 0; axis + 1 < shape.size(); ++axis) {
    if (axis != dense) add_loop(axis, shape[axis], 1);
  }
  add_loop(dense, bands, band);
  add_loop(shape.size() - 1, columns, 1);

  const Rows<2> walk(loops, steps);
  const double cost =
      0.3 * static_cast<double>(shape[dense] * columns) / static_cast<double>(bands);
  ctx.parallel_for(walk.count(), cost, [&](int64_t begin, int64_t end) {
    walk.visit(begin, end, [&](int64_t number, const auto& offsets) {
      const bool is_last = bands == 1 || number % bands == bands - 1;
      transpose_matrix<Word>({static_cast<const char*>(from) + offsets[0] * sizeof(Word),
                              static_cast<char*>(to) + offsets[1] * sizeof(Word), strides.back(),
                              to_strides[dense], is_last ? shape[dense] - (bands - 1) * band : band,
                              columns});
    });
  });
}

// Without axes of size 1, and with neighbours that stay together as one axis.
std::pair<Shape, Shape> merged(const Transposed& layout) {
  Shape shape;
  Shape strides;
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] == 1) continue;
    if (shape.empty() || strides.back() != layout.strides[axis] * layout.shape[axis]) {
      shape.push_back(1);
      strides.push_back(0);
    }
    shape.back() *= layout.shape[axis];
    strides.back() = layout.strides[axis];
  }
  return {shape, strides};
}

}  // namespace

ONNXCONV_SHARED Transposed::Transposed(const Shape& input, const Ints& permutation) {
  const int rank = input.size();
  if (!permutation.empty() && permutation.size() != rank) {
    fail("the permutation ", permutation, " does not suit the shape ", input);
  }
  axis_flags(permutation, rank);
  const Shape input_strides = dense_strides(input);
  for (int i = 0; i < rank; ++i) {
    const int axis = normalize_axis(permutation.get(i, rank - 1 - i), rank);
    shape.push_back(input[axis]);
    strides.push_back(input_strides[axis]);
  }
}

ONNXCONV_SHARED bool Transposed::keeps_order() const { return merged(*this).first.size() <= 1; }

ONNXCONV_SHARED void transpose_bytes(Context& ctx, const void* from, void* to,
                                     const Transposed& layout, size_t element_size) {
  const auto [shape, strides] = merged(layout);
  if (strides.back() == 1) return copy_strided_bytes(ctx, from, to, {shape, strides}, element_size);
  const auto run = element_size == 1   ? transpose_bands<uint8_t>
                   : element_size == 2 ? transpose_bands<uint16_t>
                   : element_size == 4 ? transpose_bands<uint32_t>
                                       : transpose_bands<uint64_t>;
  run(ctx, from, to, shape, strides);
}

}  // namespace onnxconv::detail
