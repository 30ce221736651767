// Three ways to multiply: a few rows of floats by codes that are widened in registers, many rows by
// strips that are widened in the cache, and rows of 8 bits by dot products of bytes.
#include "onnxconv/kernels/block_linear.hpp"

#include <algorithm>
#include <array>

#include "onnxconv/kernels/simd_integers.hpp"
#include "onnxconv/kernels/widened_product.hpp"

namespace onnxconv {
namespace {

using simd::Floats;
using simd::Int32s;
using simd::unrolled;

// The bytes of one word for each output of a panel.
constexpr int64_t line = 4 * panel_width;
// Blocks are multiples of this many inputs.
constexpr int step = 16;
constexpr int strip_vectors = 2;
constexpr int64_t strip_width = strip_vectors * Floats::size;
constexpr int64_t prefetch_distance = 2048;

Floats load(const BlockNumbers& numbers, int64_t offset, float fallback = 0) {
  using Kind = BlockNumbers::Kind;
  const auto as = [&]<class T>(T) {
    return simd::load_floats(static_cast<const T*>(numbers.data) + offset);
  };
  if (numbers.kind == Kind::float32) return as(float{});
  if (numbers.kind == Kind::absent) return fallback;
  if (numbers.kind == Kind::byte) return as(uint8_t{});
  return numbers.kind == Kind::float16 ? as(Float16{}) : as(BFloat16{});
}

// What a product knows of one block of one row of x.
struct BlockSummary {
  float scale;
  float sum;
};

// A vector of outputs.
struct Columns {
  const uint8_t* codes;
  int64_t first_number;
};

struct Layer {
  const uint8_t* codes;
  BlockNumbers scales;
  BlockNumbers zeros;
  float middle;
  int64_t outputs;
  int64_t blocks;
  int64_t block_size;
  int64_t panel_bytes;
  Epilogue epilogue;

  int64_t depth() const { return blocks * block_size; }
  Floats scale(const Columns& at, int64_t block) const {
    return load(scales, at.first_number + block * panel_width);
  }
  Floats zero(const Columns& at, int64_t block) const {
    return load(zeros, at.first_number + block * panel_width, middle);
  }
  Columns columns(int64_t first) const {
    const int64_t panel = first / panel_width;
    const int64_t lane = first % panel_width;
    return {codes + panel * panel_bytes + lane * 4, panel * blocks * panel_width + lane};
  }
  // A vector past the last output repeats the first, and is not stored.
  std::array<Columns, strip_vectors> strip(int64_t first) const {
    return {columns(first), columns(first + Floats::size < outputs ? first + Floats::size : first)};
  }
  void store(const std::array<Floats, strip_vectors>& sums, int64_t row, int64_t first) const {
    unrolled<strip_vectors>([&](int v) {
      const int64_t column = first + v * Floats::size;
      const int64_t lanes = std::min<int64_t>(Floats::size, outputs - column);
      if (lanes <= 0) return;
      epilogue.store(sums[v] + epilogue.load_bias(column, lanes), row * outputs + column, lanes);
    });
    epilogue.activation(epilogue.y + row * outputs + first, 1,
                        std::min(strip_width, outputs - first), 0);
  }
};

// A code is masked where it lies in its word, which saves a shift, and so comes out too large by a
// power of two. Only the highest is shifted, because it holds the sign.
template <int Bits>
struct Word {
  static constexpr int codes = 32 / Bits;

  static Floats enlarged(Int32s words, int index) {
    const int position = code_position(index, Bits);
    return simd::to_floats(index == codes - 1 ? simd::shift_down(words, position)
                                              : words & (((1 << Bits) - 1) << position));
  }

  static constexpr std::array<float, step> corrections = [] {
    std::array<float, step> factors{};
    for (int i = 0; i < step; ++i) {
      const int position = i % codes == codes - 1 ? 0 : code_position(i % codes, Bits);
      factors[i] = 1.0F / static_cast<float>(1 << position);
    }
    return factors;
  }();
};

// The vector at `k` of a row that is padded with zeros.
Floats padded_load(const float* row, int64_t length, int64_t k) {
  if (k + Floats::size <= length) return Floats::load(row + k);
  return k < length ? Floats::load(row + k, length - k) : 0.0F;
}

template <int Bits>
void prepare_floats(const Layer& layer, const float* x, int64_t inputs, float* to,
                    BlockSummary* summaries) {
  for (int64_t block = 0, k = 0; block < layer.blocks; ++block) {
    Floats sum = 0.0F;
    for (; k < (block + 1) * layer.block_size; k += Floats::size) {
      const Floats part = padded_load(x, inputs, k);
      (part * Floats::load(Word<Bits>::corrections.data() + k % step)).store(to + k);
      sum = sum + part;
    }
    summaries[block] = {1, sum_of_lanes(sum)};
  }
}

void prepare_bytes(const Layer& layer, const float* x, int64_t inputs, int8_t* to,
                   BlockSummary* summaries) {
  for (int64_t block = 0; block < layer.blocks; ++block) {
    const int64_t begin = block * layer.block_size;
    Floats sizes = 0.0F;
    for (int64_t k = begin; k < begin + layer.block_size; k += Floats::size) {
      sizes = simd::max(sizes, simd::abs(padded_load(x, inputs, k)));
    }
    const float largest = max_of_lanes(sizes);
    const float factor = largest > 1e-36F ? 127 / largest : 0;
    Floats sum = 0.0F;
    for (int64_t k = begin; k < begin + layer.block_size; k += Floats::size) {
      const Floats steps = simd::round(padded_load(x, inputs, k) * factor);
      simd::store_bytes(simd::round_to_integers(steps), to + k);
      sum = sum + steps;
    }
    summaries[block] = {largest / 127, largest / 127 * sum_of_lanes(sum)};
  }
}

// Rows of x as a product wants them, and a strip of the result.
template <class T>
struct Piece {
  const T* x;
  const BlockSummary* summaries;
  int64_t row;
  int64_t column;
};

// The zero point comes off each block's sum, or with `Centered` off each code. That takes a third
// longer, but wide codes and long blocks would lose their digits in the difference of two large
// sums.
template <int Bits, bool Centered>
[[gnu::flatten]] void multiply_floats(const Layer& layer, Piece<float> piece) {
  constexpr int ways = 2;
  auto strip = layer.strip(piece.column);
  std::array<Floats, strip_vectors> totals{0.0F, 0.0F};
  for (int64_t block = 0; block < layer.blocks; ++block) {
    std::array<std::array<Floats, ways>, strip_vectors> sums{{{0.0F, 0.0F}, {0.0F, 0.0F}}};
    std::array<Floats, strip_vectors> zeros;
    if constexpr (Centered)
      unrolled<strip_vectors>([&](int v) { zeros[v] = layer.zero(strip[v], block); });
    for (int64_t k = 0; k < layer.block_size; k += Word<Bits>::codes) {
      unrolled<strip_vectors>([&](int v) {
        const Int32s words = simd::load_words(strip[v].codes);
        simd::prefetch_bytes(strip[v].codes, prefetch_distance);
        strip[v].codes += line;
        unrolled<Word<Bits>::codes>([&](int i) {
          Floats code = Word<Bits>::enlarged(words, i);
          if constexpr (Centered)
            code = multiply_add(zeros[v], -1 / Word<Bits>::corrections[i], code);
          sums[v][i % ways] = multiply_add(code, piece.x[i], sums[v][i % ways]);
        });
      });
      piece.x += Word<Bits>::codes;
    }
    unrolled<strip_vectors>([&](int v) {
      Floats sum = sums[v][0] + sums[v][1];
      if constexpr (!Centered)
        sum = multiply_add(layer.zero(strip[v], block), -piece.summaries[block].sum, sum);
      totals[v] = multiply_add(sum, layer.scale(strip[v], block), totals[v]);
    });
  }
  layer.store(totals, piece.row, piece.column);
}

template <int Rows>
using Dots = std::array<std::array<Int32s, strip_vectors>, Rows>;

// Adds the products of one word of codes for each output.
template <int Bits, int Rows>
void add_word(Dots<Rows>& dots, std::array<Columns, strip_vectors>& strip, const int8_t* x,
              int64_t stride) {
  constexpr auto mask = static_cast<int32_t>(((1U << Bits) - 1) * 0x01010101U);
  unrolled<8 / Bits>([&](int field) {
    std::array<simd::Quads<uint8_t>, strip_vectors> codes;
    unrolled<strip_vectors>([&](int v) {
      const Int32s words = simd::load_words(strip[v].codes);
      codes[v] = simd::Quads<uint8_t>(simd::shift_down(words, field * Bits) & mask);
    });
    unrolled<Rows>([&](int row) {
      const simd::Quads<int8_t> inputs(simd::repeat_word(x + row * stride + field * 4));
      unrolled<strip_vectors>(
          [&](int v) { dots[row][v] = simd::add_dots(dots[row][v], codes[v], inputs); });
    });
  });
  unrolled<strip_vectors>([&](int v) {
    simd::prefetch_bytes(strip[v].codes, prefetch_distance);
    strip[v].codes += line;
  });
}

template <int Bits, int Rows>
[[gnu::flatten]] void multiply_bytes(const Layer& layer, Piece<int8_t> piece) {
  auto strip = layer.strip(piece.column);
  std::array<std::array<Floats, strip_vectors>, Rows> totals;
  unrolled<Rows>([&](int row) { totals[row] = {0.0F, 0.0F}; });
  for (int64_t block = 0; block < layer.blocks; ++block) {
    Dots<Rows> dots;
    unrolled<Rows>([&](int row) { dots[row] = {Int32s{}, Int32s{}}; });
    for (const int8_t* end = piece.x + layer.block_size; piece.x != end; piece.x += 32 / Bits) {
      add_word<Bits, Rows>(dots, strip, piece.x, layer.depth());
    }
    unrolled<strip_vectors>([&](int v) {
      const Floats scale = layer.scale(strip[v], block);
      const Floats zero = -layer.zero(strip[v], block);
      unrolled<Rows>([&](int row) {
        const BlockSummary& summary = piece.summaries[row * layer.blocks + block];
        const Floats sum =
            multiply_add(simd::to_floats(dots[row][v]), summary.scale, zero * summary.sum);
        totals[row][v] = multiply_add(sum, scale, totals[row][v]);
      });
    });
  }
  unrolled<Rows>([&](int row) { layer.store(totals[row], piece.row + row, piece.column); });
}

// Prepares each row of x, and then calls the functions, of which number i takes i + 1 rows.
template <class T, size_t Count>
void multiply_rows(Context& ctx, const Layer& layer, const View<float>& x,
                   void (*prepare)(const Layer&, const float*, int64_t, T*, BlockSummary*),
                   const std::array<void (*)(const Layer&, Piece<T>), Count>& functions) {
  constexpr int64_t band = 96;
  constexpr auto tile = static_cast<int64_t>(Count);
  const int64_t inputs = x.dim(-1);
  const int64_t rows = x.size() / inputs;
  const Tensor<T> prepared = ctx.allocate<T>({rows, layer.depth()});
  const Tensor<BlockSummary> summaries = ctx.allocate<BlockSummary>({rows, layer.blocks});
  ctx.parallel_for(rows, 0.2 * static_cast<double>(inputs), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      prepare(layer, x.data() + row * inputs, inputs, &prepared[row * layer.depth()],
              &summaries[row * layer.blocks]);
    }
  });
  const int64_t strips = ceil_div(layer.outputs, strip_width);
  const double cost = 0.3 * product_cost(std::min(rows, band), strip_width, inputs);
  ctx.parallel_for(ceil_div(rows, band) * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t last = std::min((i / strips + 1) * band, rows);
      for (int64_t row = i / strips * band; row < last; row += tile) {
        functions[static_cast<size_t>(std::min(tile, last - row) - 1)](
            layer, {&prepared[row * layer.depth()], &summaries[row * layer.blocks], row,
                    i % strips * strip_width});
      }
    }
  });
}

template <int Bits>
[[gnu::flatten]] void widen_columns(const Layer& layer, Columns at, float* to) {
  for (int64_t block = 0; block < layer.blocks; ++block) {
    const Floats scale = layer.scale(at, block);
    const Floats zero = layer.zero(at, block);
    for (int64_t k = 0; k < layer.block_size; k += Word<Bits>::codes, at.codes += line) {
      const Int32s words = simd::load_words(at.codes);
      simd::prefetch_bytes(at.codes, prefetch_distance);
      unrolled<Word<Bits>::codes>([&](int i) {
        const Floats code = Word<Bits>::enlarged(words, i);
        (multiply_add(code, Word<Bits>::corrections[i], -zero) * scale).store(to);
        to += panel_width;
      });
    }
  }
}

template <int Bits>
void multiply(Context& ctx, const Layer& layer, const View<float>& x, bool int8) {
  constexpr int64_t few_rows = 3;
  constexpr int64_t longest_plain_block = 128;
  if (int8) {
    multiply_rows(ctx, layer, x, prepare_bytes,
                  std::array{&multiply_bytes<Bits, 1>, &multiply_bytes<Bits, 2>,
                             &multiply_bytes<Bits, 3>, &multiply_bytes<Bits, 4>});
  } else if (x.size() <= few_rows * x.dim(-1)) {
    const bool centered = Bits == 8 || layer.block_size > longest_plain_block;
    multiply_rows(
        ctx, layer, x, prepare_floats<Bits>,
        std::array{centered ? &multiply_floats<Bits, true> : &multiply_floats<Bits, false>});
  } else {
    const auto widen = [&](int64_t panel, float* to) {
      for (int64_t lane = 0; lane < panel_width; lane += Floats::size) {
        widen_columns<Bits>(layer, layer.columns(panel * panel_width + lane), to + lane);
      }
    };
    widened_product(ctx, x, layer.outputs, layer.depth(), layer.epilogue, widen);
  }
}

BlockPacking checked_packing(const View<float>& x, const View<uint8_t>& codes,
                             const BlockNumbers& scales, const BlockLinearOptions& options) {
  const int64_t bits = options.bits;
  if (bits != 2 && bits != 4 && bits != 8) fail("weights cannot have ", bits, " bits");
  const int64_t block_size = codes.dim(2) * 32 / bits;
  const BlockPacking packing{options.inputs > 0 ? options.inputs : codes.dim(1) * block_size,
                             options.outputs > 0 ? options.outputs : codes.dim(0) * panel_width,
                             bits, block_size};
  const auto fits = [&](const BlockNumbers& numbers) {
    return numbers.size == packing.numbers_shape().product();
  };
  if (codes.size() == 0 || block_size % step != 0 || x.dim(-1) != packing.inputs ||
      codes.shape() != packing.codes_shape() || !fits(scales) ||
      (options.zero_points.kind != BlockNumbers::Kind::absent && !fits(options.zero_points))) {
    fail("cannot multiply ", x.shape(), " by weights of ", packing.inputs, " rows");
  }
  return packing;
}

}  // namespace

Tensor<float> block_linear(Context& ctx, View<float> x, const View<uint8_t>& codes,
                           const BlockNumbers& scales, const BlockLinearOptions& options) {
  const BlockPacking packing = checked_packing(x, codes, scales, options);
  Shape shape = x.shape();
  shape.back() = packing.outputs;
  LayerResult result(ctx, shape, options);
  if (result.empty()) return result.finish(ctx);
  const Layer layer{.codes = codes.data(),
                    .scales = scales,
                    .zeros = options.zero_points,
                    .middle = static_cast<float>(1 << (packing.bits - 1)),
                    .outputs = packing.outputs,
                    .blocks = packing.blocks(),
                    .block_size = packing.block_size,
                    .panel_bytes = codes.shape().product(1),
                    .epilogue = result.epilogue()};
  const auto function = packing.bits == 4   ? multiply<4>
                        : packing.bits == 8 ? multiply<8>
                                            : multiply<2>;
  function(ctx, layer, x, options.int8);
  return result.finish(ctx);
}

}  // namespace onnxconv
