#include "onnxconv/runtime/broadcast.hpp"

#include <algorithm>
#include <cstring>

#include "onnxconv/runtime/lanes.hpp"
#include "onnxconv/runtime/strided.hpp"

namespace onnxconv::detail {
namespace {

constexpr double nanoseconds_per_element = 0.15;

// What one call of a row function covers: several short rows, or a piece of a long one.
struct BroadcastTile {
  int64_t rows;
  int64_t columns;
};

// Row functions read dense operands, so one that repeats within a tile is spread out here first.
// That costs next to nothing for a scalar or a bias, which are the same in every tile.
class Spread {
 public:
  static constexpr size_t capacity = 4096;
  static constexpr size_t largest_element = 8;

  const void* of(const std::byte* source, size_t size, BroadcastTile tile, int64_t row_step,
                 int64_t step) {
    const int64_t count = tile.rows * tile.columns;
    if (source == source_ && count <= count_) return bytes_.data();
    source_ = source;
    count_ = count;
    if (step != 0) {
      const auto row_bytes = tile.columns * static_cast<int64_t>(size);
      copy_runs(source, 0, bytes_.data(), row_bytes, tile.rows, row_bytes);
    } else if (size == 4) {
      repeat_elements<uint32_t>(tile, row_step);
    } else if (size == 8) {
      repeat_elements<uint64_t>(tile, row_step);
    } else if (size == 2) {
      repeat_elements<uint16_t>(tile, row_step);
    } else {
      repeat_elements<uint8_t>(tile, row_step);
    }
    return bytes_.data();
  }

 private:
  // Writes whole vectors, each row over what the one before spilled.
  template <class Word>
  void repeat_elements(BroadcastTile tile, int64_t row_step) {
    const size_t row_bytes = static_cast<size_t>(tile.columns) * sizeof(Word);
    const std::byte* source = source_;
    std::byte* target = bytes_.data();
    for (int64_t row = 0; row < tile.rows; ++row, target += row_bytes) {
      Word word;
      std::memcpy(&word, source + row * row_step * sizeof(Word), sizeof(Word));
      const simd::Lanes<Word> words = simd::repeat_in_lanes(word);
      for (size_t offset = 0; offset < row_bytes; offset += sizeof(words)) {
        std::memcpy(target + offset, &words, sizeof(words));
      }
    }
  }

  alignas(alignment) std::array<std::byte, capacity + simd::vector_bytes> bytes_;
  const std::byte* source_ = nullptr;
  int64_t count_ = 0;
};

struct Job {
  RowFunction function;
  std::span<const Operand> operands;
  std::byte* result;
  size_t element_size;
};

const std::byte* element_at(const Operand& operand, int64_t offset) {
  return static_cast<const std::byte*>(operand.data) + offset * operand.element_size;
}

void apply_dense(Context& ctx, const Job& job, int64_t total) {
  constexpr int64_t grain = 64;
  const auto body = [&](int64_t begin, int64_t end) {
    const int64_t first = begin * grain;
    std::array<const void*, max_operands> inputs{};
    for (size_t k = 0; k < job.operands.size(); ++k) {
      inputs[k] = element_at(job.operands[k], first);
    }
    job.function(job.result + first * job.element_size, inputs.data(),
                 std::min(end * grain, total) - first);
  };
  ctx.parallel_for(ceil_div(total, grain), nanoseconds_per_element * grain, body);
}

// The axes before those that make up a row.
Shape outer_axes(const Shape& shape, int64_t row_length) {
  int rank = shape.size();
  while (shape.product(rank) < row_length)
    --rank;
  return shape.slice(0, rank);
}

BroadcastTile largest_tile(std::span<const Operand> operands, int64_t rows, int64_t length) {
  size_t size = 1;
  for (const Operand& operand : operands) {
    size = std::max(size, operand.element_size);
  }
  // Strings cannot be spread out, so they go one by one.
  if (size > Spread::largest_element) return {1, 1};
  const auto capacity = static_cast<int64_t>(Spread::capacity / size);
  return {std::clamp<int64_t>(capacity / length, 1, rows), std::min(length, capacity)};
}

// The result is a series of planes. Along a plane's rows and down its columns, each operand either
// runs densely or repeats.
template <size_t N>
void apply_broadcast(Context& ctx, const Job& job, const Shape& shape) {
  std::array<Shape, N> strides;
  for (size_t k = 0; k < job.operands.size(); ++k) {
    strides[k] = broadcast_strides(*job.operands[k].shape, shape);
  }
  const Rows<N> rows(shape, strides);
  const int64_t length = rows.length();
  const Rows<N> planes(outer_axes(shape, length), strides);
  const int64_t height = planes.length();
  const BroadcastTile full = largest_tile(job.operands, height, length);
  const int64_t across = ceil_div(length, full.columns);
  const int64_t tiles = across * ceil_div(height, full.rows);

  const auto body = [&](int64_t begin, int64_t end) {
    std::array<Spread, N> spreads;
    planes.visit(begin / tiles, ceil_div(end, tiles), [&](int64_t plane, const auto& offsets) {
      const int64_t stop = std::min(tiles, end - plane * tiles);
      for (int64_t i = std::max<int64_t>(0, begin - plane * tiles); i < stop; ++i) {
        const int64_t row = i / across * full.rows;
        const int64_t column = i % across * full.columns;
        const BroadcastTile tile{std::min(full.rows, height - row),
                                 std::min(full.columns, length - column)};
        std::array<const void*, N> inputs{};
        for (size_t k = 0; k < job.operands.size(); ++k) {
          const Operand& operand = job.operands[k];
          const int64_t down = planes.step(k);
          const int64_t step = rows.step(k);
          const std::byte* first = element_at(operand, offsets[k] + row * down + column * step);
          const bool dense = (step == 1 || full.columns == 1) && (down == length || full.rows == 1);
          inputs[k] = dense ? first : spreads[k].of(first, operand.element_size, tile, down, step);
        }
        const int64_t offset = (plane * height + row) * length + column;
        job.function(job.result + offset * job.element_size, inputs.data(),
                     tile.rows * tile.columns);
      }
    });
  };
  const auto tile_size = static_cast<double>(full.rows * full.columns);
  ctx.parallel_for(planes.count() * tiles, nanoseconds_per_element * tile_size, body);
}

}  // namespace

ONNXCONV_SHARED Shape broadcast_operands(std::span<const Operand> operands) {
  Shape shape = *operands.front().shape;
  for (const Operand& operand : operands.subspan(1)) {
    if (*operand.shape != shape) shape = broadcast_shapes(shape, *operand.shape);
  }
  return shape;
}

ONNXCONV_SHARED void apply_rows(Context& ctx, RowFunction function,
                                std::span<const Operand> operands, void* result, const Shape& shape,
                                size_t element_size) {
  const int64_t total = shape.product();
  if (total == 0) return;
  const Job job{function, operands, static_cast<std::byte*>(result), element_size};
  const auto is_dense = [&](const Operand& operand) { return operand.shape->product() == total; };
  if (std::all_of(operands.begin(), operands.end(), is_dense)) {
    apply_dense(ctx, job, total);
  } else if (operands.size() <= 3) {
    apply_broadcast<3>(ctx, job, shape);
  } else {
    apply_broadcast<max_operands>(ctx, job, shape);
  }
}

}  // namespace onnxconv::detail
