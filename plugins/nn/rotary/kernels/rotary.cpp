#include "onnxconv/kernels/rotary.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace {

struct Layout {
  int64_t batch;
  int64_t heads;
  int64_t length;
  int64_t size;
  bool merged;

  int64_t offset(int64_t item, int64_t head, int64_t position) const {
    if (merged) return ((item * length + position) * heads + head) * size;
    return ((item * heads + head) * length + position) * size;
  }
};

Layout layout_of(const Shape& shape, int64_t heads) {
  if (shape.size() == 4) return {shape[0], shape[1], shape[2], shape[3], false};
  if (shape.size() != 3 || heads < 1 || shape[2] % heads != 0)
    fail("cannot split ", shape, " into ", heads, " heads");
  return {shape[0], heads, shape[1], shape[2] / heads, true};
}

// Finds each position's row in the tables.
class TableRows {
 public:
  TableRows(const Shape& table, const View<int64_t>& positions, const Layout& layout,
            int64_t columns)
      : positions_(positions.data()), columns_(columns) {
    if (table.empty() || table.back() != columns || (positions.present() && table.size() != 2)) {
      fail("a rotary embedding needs tables of ", columns, " columns, not ", table);
    }
    const Shape indexed =
        positions.present() ? positions.shape() : table.slice(0, table.size() - 1);
    strides_ = broadcast_strides(indexed, {layout.batch, layout.length});
    for (const int64_t position : positions) {
      normalize_index(position, table[0]);
    }
    rows_ = table[0];
  }

  int64_t offset(int64_t item, int64_t position) const {
    const int64_t index = item * strides_[0] + position * strides_[1];
    if (positions_ == nullptr) return index * columns_;
    return (positions_[index] + (positions_[index] < 0 ? rows_ : 0)) * columns_;
  }

 private:
  const int64_t* positions_;
  int64_t columns_;
  int64_t rows_ = 0;
  Shape strides_;
};

// One position's rotation.
struct Rotation {
  const float* cosines;
  const float* sines;
  int64_t pairs;
  bool wide;

  void turn_halves(const float* from, float* to) const {
    const int64_t second = wide ? pairs : 0;
    simd::sweep<float>(0, pairs, [=, *this](auto at) {
      const simd::Floats x = at.load(from);
      const simd::Floats y = at.load(from + pairs);
      at.store(to, x * at.load(cosines) - y * at.load(sines));
      at.store(to + pairs, y * at.load(cosines + second) + x * at.load(sines + second));
    });
  }

  void turn_neighbours(const float* from, float* to) const {
    for (int64_t i = 0; i < pairs; ++i) {
      const int64_t first = wide ? 2 * i : i;
      const int64_t second = wide ? first + 1 : first;
      const float x = from[2 * i];
      const float y = from[2 * i + 1];
      to[2 * i] = x * cosines[first] - y * sines[first];
      to[2 * i + 1] = y * cosines[second] + x * sines[second];
    }
  }
};

// The numbers themselves, or a wider copy at `room`, which then moves past it.
template <class T>
const float* as_floats(const T* numbers, [[maybe_unused]] int64_t count,
                       [[maybe_unused]] float*& room) {
  if constexpr (is_16_bit_float<T>) {
    convert_run(numbers, room, count);
    return std::exchange(room, room + count);
  } else {
    return numbers;
  }
}

constexpr int64_t most_positions = 16;

}  // namespace

template <class T>
Tensor<T> rotary_embedding(Context& ctx, View<T> input, View<T> cosines, View<T> sines,
                           const RotaryOptions& options) {
  const Layout layout = layout_of(input.shape(), options.heads);
  const int64_t turned = options.size != 0 ? options.size : layout.size;
  if (turned < 0 || turned > layout.size || turned % 2 != 0)
    fail("cannot turn ", turned, " of a head's ", layout.size, " elements in pairs");
  if (cosines.shape() != sines.shape())
    fail("the cosines are ", cosines.shape(), " but the sines are ", sines.shape());
  const TableRows rows(cosines.shape(), options.positions, layout,
                       options.wide_tables ? turned : turned / 2);
  Tensor<T> result = ctx.reuse(input);
  if (result.size() == 0) return result;
  // A block of positions keeps its rows of the tables in the cache. It is one run of elements, or
  // one for each head.
  const int64_t size = layout.size;
  const int64_t adjacent = layout.merged ? layout.heads : 1;
  const int64_t block = std::clamp<int64_t>(1024 / (adjacent * size), 1, most_positions);
  const int64_t blocks = ceil_div(layout.length, block);
  // Narrower floats are widened a block at a time, with its rows of the tables.
  const int64_t columns = cosines.dim(-1);
  Tensor<float> scratch;
  if (is_16_bit_float<T>) {
    scratch = ctx.allocate<float>({ctx.threads(), block, 2 * columns + adjacent * size});
  }
  const auto turn_blocks = [&](int64_t begin, int64_t end, int thread) __attribute__((flatten)) {
    for (; begin < end; ++begin) {
      float* room = scratch.data() + scratch.size() / ctx.threads() * thread;
      const int64_t item = begin / blocks;
      const int64_t first = begin % blocks * block;
      const int64_t count = std::min(block, layout.length - first);
      std::array<Rotation, most_positions> rotations;
      for (int64_t i = 0; i < count; ++i) {
        const int64_t row = rows.offset(item, first + i);
        rotations[i] = {as_floats(cosines.data() + row, columns, room),
                        as_floats(sines.data() + row, columns, room), turned / 2,
                        options.wide_tables};
      }
      for (int64_t head = 0; head < layout.heads; head += adjacent) {
        const int64_t start = layout.offset(item, head, first);
        float* rest = room;
        const float* from = as_floats(&input[start], count * adjacent * size, rest);
        float* to = room;
        if constexpr (!is_16_bit_float<T>) to = &result[start];
        for (const Rotation& rotation : std::span(rotations.data(), static_cast<size_t>(count))) {
          for (int64_t i = 0; i < adjacent; ++i, from += size, to += size) {
            options.interleaved ? rotation.turn_neighbours(from, to)
                                : rotation.turn_halves(from, to);
            if (from != to && turned < size) std::copy(from + turned, from + size, to + turned);
          }
        }
        if constexpr (is_16_bit_float<T>) convert_run(room, &result[start], to - room);
      }
    }
  };
  const double cost = 0.15 * static_cast<double>(block * layout.heads * size);
  ctx.parallel_for(layout.batch * blocks, cost, turn_blocks);
  return result;
}

template Tensor<float> rotary_embedding(Context&, View<float>, View<float>, View<float>,
                                        const RotaryOptions&);
template Tensor<Float16> rotary_embedding(Context&, View<Float16>, View<Float16>, View<Float16>,
                                          const RotaryOptions&);
template Tensor<BFloat16> rotary_embedding(Context&, View<BFloat16>, View<BFloat16>, View<BFloat16>,
                                           const RotaryOptions&);

}  // namespace onnxconv
