#include "rounding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "onnxconv/sdk/grid.hpp"
#include "onnxconv/sdk/visit.hpp"

namespace weight_type {
namespace {

using onnxconv::BFloat16;
using onnxconv::Float16;

constexpr int64_t nibbles_in_block = 32;

Int64s shape_of(Value weight) { return *constants(weight.shape()); }

template <class Visitor>
void visit_float(Element element, const Visitor& visitor) {
  if (element == Element::float32) visitor(float{});
  if (element == Element::float16) visitor(Float16{});
  if (element == Element::bfloat16) visitor(BFloat16{});
}

template <class Half>
Value rounded_to(Value weight, Element type) {
  const NewConstant<std::byte> result = new_constant(type, shape_of(weight), weight);
  auto* to = reinterpret_cast<Half*>(result.data.data());
  double errors = 0;
  double squares = 0;
  for (const float number : weight.data<float>()) {
    const double rounded = *to++ = Half(number);
    if (!std::isfinite(number)) continue;
    if (!std::isfinite(rounded)) throw Misfit("it holds " + Phrase(double{number}).text);
    errors += (rounded - number) * (rounded - number);
    squares += double{number} * number;
  }
  // Twice the worst rounding of a bfloat16.
  if (errors > 0x1p-14 * squares) throw Misfit("its numbers are too small");
  return result.value;
}

// The weight as [outer][length][inner], in blocks along the middle.
struct Blocks {
  int64_t length;
  int64_t inner;
  int64_t size;

  int64_t count() const { return (length + size - 1) / size; }
};

// The operands of a DequantizeLinear. Bytes are signed, and have no zero points.
template <class Real>
Values round_blocks(Value weight, const Blocks& blocks, int bits, const Int64s& scales_shape) {
  const std::span<const Real> from = weight.data<Real>();
  if (!std::all_of(from.begin(), from.end(), [](float x) { return std::isfinite(x); })) {
    throw Misfit("it holds a NaN or an infinity");
  }
  const bool nibbles = bits == 4;
  const auto codes =
      new_constant(nibbles ? Element::uint4 : Element::int8, shape_of(weight), weight);
  const auto scales = new_constant(weight.element(), scales_shape, weight);
  const auto zeros = new_constant(Element::uint4, scales_shape, weight);
  std::vector<float> numbers;
  for (size_t index = 0; index < zeros.data.size(); ++index) {
    const int64_t line = static_cast<int64_t>(index) / blocks.inner;
    const int64_t first = line % blocks.count() * blocks.size;
    const auto start =
        static_cast<size_t>((line / blocks.count() * blocks.length + first) * blocks.inner +
                            static_cast<int64_t>(index) % blocks.inner);
    const auto step = static_cast<size_t>(blocks.inner);
    numbers.resize(static_cast<size_t>(std::min(blocks.size, blocks.length - first)));
    for (size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = from[start + i * step];
    }
    Grid grid = nibbles ? Grid::of_nibbles(numbers) : Grid::of_bytes(numbers);
    // The codes must suit the scale as it is stored.
    const Real scale(std::is_same_v<Real, Float16> ? std::max(grid.scale, 0x1p-24F) : grid.scale);
    grid.scale = reinterpret_cast<Real*>(scales.data.data())[index] = scale;
    zeros.data[index] = static_cast<std::byte>(grid.zero);
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto code = static_cast<int>(grid.code(numbers[i]));
      codes.data[start + i * step] = static_cast<std::byte>(nibbles ? code : code ^ 128);
    }
  }
  return {codes.value, scales.value, nibbles ? zeros.value : Value()};
}

Values round_blocks(Value weight, const Blocks& blocks, int bits, const Int64s& scales_shape) {
  Values operands;
  visit_float(weight.element(), [&]<class Real>(Real) {
    operands = round_blocks<Real>(weight, blocks, bits, scales_shape);
  });
  return operands;
}

}  // namespace

Value in_halves(Value weight, Element type) {
  return type == Element::float16 ? rounded_to<Float16>(weight, type)
                                  : rounded_to<BFloat16>(weight, type);
}

Value in_blocks(Rewriter& graph, Value weight, int bits, size_t axis) {
  // The kernels take multiples of this.
  constexpr int64_t shortest = 16;
  Int64s shape = shape_of(weight);
  const auto place = shape.begin() + static_cast<int64_t>(axis);
  if (*place < shortest) throw Misfit("its rows are too short to gain");
  const Blocks blocks{*place,
                      std::accumulate(place + 1, shape.end(), int64_t{1}, std::multiplies()),
                      bits == 4 ? nibbles_in_block : (*place + shortest - 1) / shortest * shortest};
  *place = blocks.count();
  return graph.add("DequantizeLinear", round_blocks(weight, blocks, bits, shape),
                   {{"axis", static_cast<int64_t>(axis)}, {"block_size", blocks.size}});
}

Value in_channels(Rewriter& graph, Value weight) {
  const int64_t channels = *weight.dim(0).constant();
  const int64_t length = *weight.size().constant() / channels;
  return graph.add("DequantizeLinear", round_blocks(weight, {length, 1, length}, 8, {channels}),
                   {{"axis", 0}});
}

}  // namespace weight_type
