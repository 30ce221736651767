// Three ways to multiply: a few rows of floats by codes that are widened in registers, many rows by
// strips that are widened in the cache, and rows of 8 bits by dot products of bytes.
#include "onnxconv/kernels/block_linear.hpp"

#include <algorithm>
#include <array>

#include "onnxconv/kernels/instruction_sets.hpp"
#include "onnxconv/kernels/widened_product.hpp"

namespace onnxconv {
namespace {

using products::microkernel;
using simd::Floats;
using simd::Instructions;
using simd::Int32s;
using simd::unrolled;

// The bytes of one word for each output of a panel.
constexpr int64_t line = 4 * panel_width;
// Blocks are multiples of this many inputs.
constexpr int step = 16;
constexpr int strip_vectors = 2;
constexpr int64_t prefetch_distance = 2048;

Floats load_numbers(const BlockNumbers& numbers, int64_t offset, float fallback = 0) {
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
struct CodeColumns {
  const uint8_t* codes;
  int64_t first_number;

  Int32s take_words() {
    const Int32s words = simd::load_words(codes);
    prefetch(codes, prefetch_distance);
    codes += line;
    return words;
  }
};
using CodeStrip = std::array<CodeColumns, strip_vectors>;

struct BlockLayer : products::Operands {
  const uint8_t* codes;
  BlockNumbers scales;
  BlockNumbers zeros;
  float middle;
  int64_t blocks;
  int64_t block_size;
  int64_t panel_bytes;
  Epilogue epilogue;
  const CodeTable* table;
  const BlockSummary* summaries = nullptr;

  int64_t depth() const { return blocks * block_size; }
  Floats scale(const CodeColumns& at, int64_t block) const {
    return load_numbers(scales, at.first_number + block * panel_width);
  }
  Floats zero(const CodeColumns& at, int64_t block) const {
    return load_numbers(zeros, at.first_number + block * panel_width, middle);
  }
  CodeColumns vector_at(int64_t first) const {
    const int64_t panel = first / panel_width;
    const int64_t lane = first % panel_width;
    return {codes + panel * panel_bytes + lane * 4, panel * blocks * panel_width + lane};
  }
  // A vector past the last output repeats the first, and is not stored.
  CodeStrip strip(int64_t first) const {
    const int64_t second = first + Floats::size;
    return {vector_at(first), vector_at(second < columns ? second : first)};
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
void prepare_floats(const BlockLayer& layer, const float* x, int64_t inputs, float* to,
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

void prepare_bytes(const BlockLayer& layer, const float* x, int64_t inputs, int8_t* to,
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
      Instructions::store_bytes(simd::round_to_integers(steps), to + k, Floats::size);
      sum = sum + steps;
    }
    summaries[block] = {largest / 127, largest / 127 * sum_of_lanes(sum)};
  }
}

// The zero point comes off each block's sum, or with `Centered` off each code. That takes a third
// longer, but wide codes and long blocks would lose their digits in the difference of two large
// sums.
template <int Bits, bool Centered>
struct FloatBlocks {
  using Left = float;
  static constexpr int rows = 1;

  static void sum(Tile<1, strip_vectors>& sums, const BlockLayer& layer, CodeStrip& strip,
                  int64_t block, const auto& starts, const BlockSummary* summary) {
    constexpr int ways = 2;
    Tile<ways, strip_vectors> parts;
    std::array<Floats, strip_vectors> zeros;
    if constexpr (Centered)
      unrolled<strip_vectors>([&](int v) { zeros[v] = layer.zero(strip[v], block); });
    const float* x = starts[0] + block * layer.block_size;
    for (const float* end = x + layer.block_size; x != end; x += Word<Bits>::codes) {
      unrolled<strip_vectors>([&](int v) {
        const Int32s words = strip[v].take_words();
        unrolled<Word<Bits>::codes>([&](int i) {
          Floats code = Word<Bits>::enlarged(words, i);
          if constexpr (Centered)
            code = multiply_add(zeros[v], -1 / Word<Bits>::corrections[i], code);
          parts.sums[i % ways][v] = multiply_add(code, x[i], parts.sums[i % ways][v]);
        });
      });
    }
    sums.for_each([&](Floats& sum, int, int v) {
      sum = parts.sums[0][v] + parts.sums[1][v];
      if constexpr (!Centered) sum = multiply_add(layer.zero(strip[v], block), -summary->sum, sum);
    });
  }
};

template <int Bits, class Family = Instructions>
struct ByteBlocks {
  using Left = int8_t;
  static constexpr int rows = Family::block_rows;

  // Sets each sum to `add(sum, codes, inputs)`, for the inputs from `k` up to `end`.
  static void multiply(auto& sums, CodeStrip& strip, const auto& x, int64_t k, int64_t end,
                       const auto& add) {
    constexpr auto mask = static_cast<int32_t>(((1U << Bits) - 1) * 0x01010101U);
    do {
      const std::array words{strip[0].take_words(), strip[1].take_words()};
      unrolled<8 / Bits>([&](int field) {
        sums.for_each([&](auto& sum, int row, int v) {
          sum = add(sum, simd::shift_down(words[v], field * Bits) & mask,
                    simd::repeat_word(x[row] + k + field * 4));
        });
      });
    } while ((k += Word<Bits>::codes) != end);
  }

  template <int Rows>
  static void sum(Tile<Rows, strip_vectors>& sums, const BlockLayer& layer, CodeStrip& strip,
                  int64_t block, const auto& x, const BlockSummary* summaries) {
    Tile<Rows, strip_vectors, Int32s> dots;
    const int64_t begin = block * layer.block_size;
    const int64_t end = begin + layer.block_size;
    if constexpr (Family::has_short_sums && Bits < 8) {
      // Sixteen products of 15 and 127 fit in 16 bits, and each half of a lane gets half of them.
      for (int64_t k = begin; k < end; k += 32) {
        Tile<Rows, strip_vectors, simd::UInt16s> shorts;
        multiply(shorts, strip, x, k, min_dim(k + 32, end), [](auto sum, Int32s a, Int32s b) {
          sum += Family::dot_pairs(a, b);
          simd::keep_in_register(sum);
          return sum;
        });
        dots.for_each([&](Int32s& dot, int row, int v) {
          dot += Family::dot_halves(std::bit_cast<Int32s>(shorts.sums[row][v]), Int32s{} + 0x10001);
        });
      }
    } else {
      multiply(dots, strip, x, begin, end, [](Int32s sum, Int32s a, Int32s b) {
        return Family::add_dots(sum, Family::template unsigned_quads<Bits>(a),
                                Family::repeated_quads(b));
      });
    }
    const std::array zeros{-layer.zero(strip[0], block), -layer.zero(strip[1], block)};
    sums.for_each([&](Floats& sum, int row, int v) {
      const BlockSummary& of_x = summaries[row * layer.blocks];
      sum = multiply_add(simd::to_floats(dots.sums[row][v]), of_x.scale, zeros[v] * of_x.sum);
    });
  }
};

// Scales and adds up the sums that `Blocks` gives. The driver sees the two vectors of a tile as
// one, and leaves it to the tile to fetch its weights ahead.
template <class Blocks>
struct BlockKernel {
  using Product = BlockLayer;
  using Left = typename Blocks::Left;
  static constexpr int64_t width = strip_vectors * Floats::size;
  static constexpr products::Blocking blocking{.left_size = sizeof(Left),
                                               .tile_rows = Blocks::rows,
                                               .vector_width = width,
                                               .strip_width = std::max(width, panel_width)};

  template <int Rows, int>
  static void multiply(const BlockLayer& layer, const products::Tiles& tiles) {
    for (int64_t i = 0, row = tiles.first_row; i < tiles.rows; i += Rows, row += Rows) {
      std::array<const Left*, Rows> x;
      unrolled<Rows>([&](int r) { x[r] = static_cast<const Left*>(tiles.a[i + r]); });
      CodeStrip strip = layer.strip(tiles.first_column);
      Tile<Rows, strip_vectors> totals;
      for (int64_t block = 0; block < layer.blocks; ++block) {
        Tile<Rows, strip_vectors> sums;
        Blocks::sum(sums, layer, strip, block, x, layer.summaries + row * layer.blocks + block);
        const std::array scales{layer.scale(strip[0], block), layer.scale(strip[1], block)};
        totals.for_each([&](Floats& total, int r, int v) {
          total = multiply_add(sums.sums[r][v], scales[v], total);
        });
      }
      layer.epilogue.finish<0>(totals, row, layer.columns, tiles.first_column, tiles.columns);
    }
  }
};

// Prepares each row of x as the microkernel wants it, and multiplies.
template <class T>
void multiply_block_rows(Context& ctx, BlockLayer layer, const View<float>& x,
                         void (*prepare)(const BlockLayer&, const float*, int64_t, T*,
                                         BlockSummary*),
                         const products::Microkernel& kernel) {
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
  layer.a = {prepared.data(), rows, layer.depth()};
  layer.summaries = summaries.data();
  compute_product(&ctx, kernel, layer, 0.3 * product_cost(rows, layer.columns, inputs));
}

template <int Bits>
[[gnu::flatten]] void widen_columns(const BlockLayer& layer, CodeColumns at, float* to) {
  for (int64_t block = 0; block < layer.blocks; ++block) {
    const Floats scale = layer.scale(at, block);
    const Floats zero = layer.zero(at, block);
    for (int64_t k = 0; k < layer.block_size; k += Word<Bits>::codes) {
      const Int32s words = at.take_words();
      unrolled<Word<Bits>::codes>([&](int i) {
        const Floats code = Word<Bits>::enlarged(words, i);
        (multiply_add(code, Word<Bits>::corrections[i], -zero) * scale).store(to);
        to += panel_width;
      });
    }
  }
}

[[gnu::flatten]] void look_up_columns(const BlockLayer& layer, CodeColumns at, float* to) {
  const CodeTable table = *layer.table;
  for (int64_t block = 0; block < layer.blocks; ++block) {
    const Floats scale = layer.scale(at, block);
    for (int64_t k = 0; k < layer.block_size; k += Word<4>::codes) {
      const Int32s words = at.take_words();
      unrolled<Word<4>::codes>([&](int i) {
        (simd::look_up(table, simd::shift_down(words, code_position(i, 4))) * scale).store(to);
        to += panel_width;
      });
    }
  }
}

template <int Bits>
void multiply_blocks(Context& ctx, const BlockLayer& layer, const View<float>& x, bool int8) {
  constexpr int64_t few_rows = 3;
  constexpr int64_t longest_plain_block = 128;
  if (int8) {
    multiply_block_rows(ctx, layer, x, prepare_bytes, microkernel<BlockKernel<ByteBlocks<Bits>>>);
  } else if (x.size() <= few_rows * x.dim(-1) && layer.table == nullptr) {
    const bool centered = layer.block_size > longest_plain_block;
    multiply_block_rows(ctx, layer, x, prepare_floats<Bits>,
                        centered ? microkernel<BlockKernel<FloatBlocks<Bits, true>>>
                                 : microkernel<BlockKernel<FloatBlocks<Bits, Bits == 8>>>);
  } else {
    const auto widen = [&](int64_t panel, float* to) {
      for (int64_t lane = 0; lane < panel_width; lane += Floats::size) {
        (layer.table != nullptr
             ? look_up_columns
             : widen_columns<Bits>)(layer, layer.vector_at(panel * panel_width + lane), to + lane);
      }
    };
    const int64_t inputs = x.dim(-1);
    const MatrixProduct product{.rows = x.size() / inputs,
                                .columns = layer.columns,
                                .depth = inputs,
                                .a = x.data(),
                                .c = layer.epilogue};
    const std::span codes(
        layer.codes, static_cast<size_t>(ceil_div(layer.columns, panel_width) * layer.panel_bytes));
    widened_product(ctx, product, layer.depth(), std::as_bytes(codes), widen);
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

ONNXCONV_SHARED Tensor<float> block_linear(Context& ctx, View<float> x, const View<uint8_t>& codes,
                                           const BlockNumbers& scales,
                                           const BlockLinearOptions& options) {
  const BlockPacking packing = checked_packing(x, codes, scales, options);
  Shape shape = x.shape();
  shape.back() = packing.outputs;
  LayerResult result(ctx, shape, options);
  if (result.empty()) return result.finish(ctx);
  const BlockLayer layer{{.a = {}, .columns = packing.outputs},
                         codes.data(),
                         scales,
                         options.zero_points,
                         static_cast<float>(1 << (packing.bits - 1)),
                         packing.blocks(),
                         packing.block_size,
                         codes.shape().product(1),
                         result.epilogue(),
                         options.table};
  const auto function = packing.bits == 4   ? multiply_blocks<4>
                        : packing.bits == 8 ? multiply_blocks<8>
                                            : multiply_blocks<2>;
  function(ctx, layer, x, options.int8);
  return result.finish(ctx);
}

}  // namespace onnxconv
