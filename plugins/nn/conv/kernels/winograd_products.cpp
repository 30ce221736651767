#include "onnxconv/kernels/winograd_products.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "onnxconv/kernels/winograd_transforms.hpp"

namespace onnxconv::winograd {
namespace {

constexpr int tallest_tile = simd::registers == 32 ? 13 : 6;
// The patches whose sums for a row of six points fit in 32 registers.
constexpr int group = 4;
// Only AVX-512 multiplies by a number in memory without a register for it.
constexpr bool registers_suffice = Floats::size == 16;
constexpr int64_t filter_step = chunk * strip + stagger;
// The outputs of a strip that lie in one panel, and so in one line of the cache.
constexpr int64_t piece = std::min(strip, panel_width);
constexpr std::array signs{0, 1, -1, 1, -1, 0};
constexpr int64_t row_size = 6 * filter_step;

// Derives one row of six points from a vector of 3x3 filters. The first and the last row, of Sign
// 0, copy one row of taps. The others evaluate all three at Sign * a.
template <int Sign>
struct FilterRow {
  FilterRow(const float* taps, int64_t step, int row)
      : first(taps + (row < 3 ? 0 : 6 * step)), step(step), down(row < 3 ? 3 * step : -3 * step) {}

  Line<6> operator()(int64_t input, int64_t output = 0) const {
    const float* tap = first + input * panel_width + output;
    return transform_filter({column(tap), column(tap + step), column(tap + 2 * step)});
  }

  Floats column(const float* tap) const {
    if constexpr (Sign == 0) return Floats::load(tap);
    const Floats even = multiply_add(Floats::load(tap + 2 * down), 0.5F, Floats::load(tap));
    const Floats odd = Floats::load(tap + down) * a;
    return Sign > 0 ? even + odd : even - odd;
  }

  const float* first;
  int64_t step;
  int64_t down;
};

template <int Sign>
[[gnu::flatten]] void store_filters(const float* taps, int64_t step, int row, int64_t depth,
                                    float* to) {
  const FilterRow<Sign> filters(taps, step, row);
  for (int64_t k = 0; k < depth; ++k, to += strip) {
#pragma GCC unroll 2
    for (int64_t j = 0; j < piece; j += Floats::size) {
      const Line<6> line = filters(k, j);
#pragma GCC unroll 6
      for (int column = 0; column < 6; ++column) {
        line[column].store(to + column * filter_step + j);
      }
    }
  }
}

// A few patches and one chunk of their inputs.
struct TileJob {
  const float* inputs;
  float* sums;
  int64_t depth;
  bool accumulate;
  Lookahead lookahead;
};

// One point of Rows patches, for a strip of outputs or for half of one.
template <int Rows, int Vectors>
[[gnu::flatten]] void multiply_point(const TileJob& job, const float* filters) {
  Tile<Rows, Vectors> tile;
  const auto place = [sums = job.sums](int row, int half) {
    return sums + row * strip + half * Floats::size;
  };
  if (job.accumulate) {
    tile.for_each([&](Floats& sum, int row, int half) { sum = Floats::load(place(row, half)); });
  }
  Lookahead lookahead = job.lookahead;
  Lookahead next_inputs{address_of(job.inputs + Rows * chunk), Rows * sizeof(float)};
  for (int64_t k = 0; k < job.depth; ++k) {
    tile.add_outer_product([&](int row) { return job.inputs[row * chunk + k]; },
                           Panels::row_major(filters + k * strip, strip));
    lookahead.advance();
    next_inputs.advance();
  }
  tile.for_each([&](Floats& sum, int row, int half) { sum.store(place(row, half)); });
}

// Six points of Patches patches, for a vector of outputs.
template <int Patches, int Sign>
[[gnu::flatten]] void multiply_six_points(const TileJob& job, const Block& block, const float* taps,
                                          int64_t step, int row) {
  const FilterRow<Sign> filters(taps, step, row);
  Tile<6, Patches> tile;
  const auto place = [sums = job.sums, sum_step = block.sum_step()](int point, int patch) {
    return sums + point * sum_step + patch * strip;
  };
  if (job.accumulate) {
    tile.for_each([&](Floats& sum, int point, int i) { sum = Floats::load(place(point, i)); });
  }
  Lookahead lookahead = job.lookahead;
  const int64_t input_step = block.input_step();
  for (int64_t k = 0; k < job.depth; ++k) {
    const Line<6> line = filters(k);
    tile.for_each([&](Floats& sum, int point, int patch) {
      sum = multiply_add(job.inputs[point * input_step + patch * chunk + k], line[point], sum);
    });
    lookahead.advance();
    lookahead.advance();
  }
  tile.for_each([&](Floats& sum, int point, int patch) { sum.store(place(point, patch)); });
}

template <int... I>
constexpr auto point_functions(std::integer_sequence<int, I...> /*indices*/) {
  return std::array{&multiply_point<I / 2 + 1, I % 2 + 1>...};
}

template <int... I>
constexpr auto six_point_functions(std::integer_sequence<int, I...> /*indices*/) {
  return std::array{&multiply_six_points<I / 3 + 1, I % 3 - 1>...};
}

}  // namespace

ONNXCONV_SHARED Filters::Filters(Context& ctx, const Panels& weights, int64_t inputs,
                                 int64_t outputs, int64_t patches)
    : weights_(weights), inputs_(inputs), outputs_(outputs) {
  constexpr int64_t largest_table = 5 << 18;
  const int64_t chunks = ceil_div(inputs, chunk);
  const int64_t rows = ceil_div(outputs, strip) * chunks * 6;
  if (registers_suffice && patches <= 4 * group) {
    place_ = Place::registers;
  } else if (patches <= block_size() || rows * row_size > largest_table) {
    transformed_ = ctx.allocate<float>({ctx.threads(), row_size});
  } else {
    place_ = Place::shared_table;
    transformed_ = ctx.allocate<float>({rows, row_size});
    ctx.parallel_for(rows, 1000, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        transform_row(i / 6 / chunks * strip, i / 6 % chunks * chunk, static_cast<int>(i % 6),
                      transformed_.data() + i * row_size);
      }
    });
  }
}

// Small blocks stay in the cache, but large ones spread the cost of transforming filters.
ONNXCONV_SHARED int64_t Filters::block_size() const {
  return place_ == Place::shared_table ? 26 : 104;
}

// Past the last output, it starts again with the first.
ONNXCONV_SHARED const float* Filters::taps(int64_t output, int64_t input) const {
  return weights_.from(input, output < outputs_ ? output : 0).data;
}

ONNXCONV_SHARED float* Filters::table_row(int64_t output, int64_t input, int row) const {
  const int64_t index = output / strip * ceil_div(inputs_, chunk) + input / chunk;
  return transformed_.data() + (index * 6 + row) * row_size;
}

// While a point is multiplied, a 36th of the next chunk of weights comes from memory.
ONNXCONV_SHARED Lookahead Filters::next_chunk(int64_t output, int64_t input, int64_t point) const {
  const bool last = input + chunk >= inputs_;
  const int64_t next_output = output + (last ? strip : 0) + point / 18 * Floats::size;
  const int64_t k = point % 18 / 2 * inputs_ + point % 2 * std::min(chunk, inputs_) / 2;
  return {address_of(taps(next_output, last ? 0 : input + chunk), k * panel_width),
          panel_width / 2 * sizeof(float)};
}

ONNXCONV_SHARED void Filters::transform_row(int64_t output, int64_t input, int row,
                                            float* to) const {
  const auto store =
      std::array{store_filters<-1>, store_filters<0>, store_filters<1>}[signs[row] + 1];
  const int64_t depth = std::min(chunk, inputs_ - input);
  for (int64_t j = 0; j < strip && output + j < outputs_; j += piece) {
    store(taps(output + j, input), inputs_ * panel_width, row, depth, to + j);
  }
}

ONNXCONV_SHARED void Filters::multiply_from_registers(const Block& block, int64_t output,
                                                      float* sums) const {
  static constexpr auto functions =
      six_point_functions(std::make_integer_sequence<int, 3 * group>{});
  // The next panel of weights arrives at an even pace during the work on this one.
  const int64_t pace = ceil_div(9 * panel_width * 4, 2 * 6 * ceil_div(block.count, group));
  const float* panel = taps(output / panel_width * panel_width, 0);
  Lookahead lookahead{address_of(panel, weights_.panel_stride), static_cast<uintptr_t>(pace)};
  for (int64_t input = 0; input < inputs_; input += chunk) {
    const int64_t depth = std::min(chunk, inputs_ - input);
    for (int row = 0; row < 6; ++row) {
      for (int64_t patch = 0; patch < block.count; patch += group) {
        const TileJob job{block.input(input) + 6 * row * block.input_step() + patch * chunk,
                          sums + 6 * row * block.sum_step() + patch * strip, depth, input > 0,
                          lookahead};
        const int64_t patches = std::min<int64_t>(group, block.count - patch);
        const auto index = static_cast<size_t>(3 * (patches - 1) + signs[row] + 1);
        functions[index](job, block, taps(output, input), inputs_ * panel_width, row);
        lookahead.address += static_cast<uintptr_t>(2 * depth * pace);
      }
    }
  }
}

ONNXCONV_SHARED void Filters::multiply_row(const Block& block, int64_t output, int64_t input,
                                           int row, const float* filters, float* sums) const {
  static constexpr auto functions =
      point_functions(std::make_integer_sequence<int, 2 * tallest_tile>{});
  const int64_t tiles = ceil_div(block.count, tallest_tile);
  const bool whole_strip = output + Floats::size < outputs_;
  const int64_t short_rows = block.count / tiles;
  const int64_t tall_tiles = block.count - short_rows * tiles;
  for (int64_t point = 6 * row; point < 6 * (row + 1); ++point, filters += filter_step) {
    TileJob job{block.input(input) + point * block.input_step(), sums + point * block.sum_step(),
                std::min(chunk, inputs_ - input), input > 0, next_chunk(output, input, point)};
    for (int64_t tile = 0; tile < tiles; ++tile) {
      if (place_ == Place::shared_table) {
        job.lookahead = {address_of(filters, filter_step + tile % 2 * chunk * strip / 2),
                         strip / 2 * sizeof(float)};
      }
      const int64_t rows = short_rows + (tile < tall_tiles ? 1 : 0);
      functions[static_cast<size_t>(2 * (rows - 1) + (whole_strip ? 1 : 0))](job, filters);
      job.inputs += rows * chunk;
      job.sums += rows * strip;
    }
  }
}

ONNXCONV_SHARED void Filters::multiply(const Block& block, int64_t output, float* sums,
                                       int thread) const {
  if (registers_suffice && place_ == Place::registers) {
    for (int64_t j = 0; j < strip && output + j < outputs_; j += Floats::size) {
      multiply_from_registers(block, output + j, sums + j);
    }
    return;
  }
  const bool stored = place_ == Place::shared_table;
  for (int64_t input = 0; input < inputs_; input += chunk) {
    for (int row = 0; row < 6; ++row) {
      float* filters = stored ? table_row(output, input, row) : &transformed_[thread * row_size];
      if (!stored) transform_row(output, input, row, filters);
      multiply_row(block, output, input, row, filters, sums);
    }
  }
}

}  // namespace onnxconv::winograd
