#include "onnxconv/kernels/sum_writer.hpp"

#include <bit>
#include <cstring>
#include <functional>

namespace onnxconv {
namespace {

using simd::Floats;
using simd::Int32s;
using simd::UInt32s;

// What a writer knows of one vector of columns.
template <bool WeightZeros>
struct Columns {
  Columns(const SumWriter& writer, const SumTile& tile, const int32_t* all_row_sums, int64_t vector)
      : sums(&tile.sums[static_cast<size_t>(vector * SumTile::most_rows)]) {
    const int64_t column = tile.first_column + vector * Floats::size;
    offset = std::bit_cast<UInt32s>(simd::load_words(&writer.offsets[column]));
    scale = Floats::load(&writer.scales[column]);
    shift = Floats::load(&writer.shifts[column]);
    if constexpr (WeightZeros) {
      zero = std::bit_cast<UInt32s>(simd::load_words(&writer.weight_zeros[column]));
      row_sums = all_row_sums + tile.first_row;
    }
  }

  Int32s integers(int64_t row) const {
    UInt32s sum = std::bit_cast<UInt32s>(sums[row]) + offset;
    if constexpr (WeightZeros) sum -= zero * static_cast<uint32_t>(row_sums[row]);
    return std::bit_cast<Int32s>(sum);
  }
  Floats numbers(int64_t row) const {
    return multiply_add(simd::to_floats(integers(row)), scale, shift);
  }

  const Int32s* sums;
  const int32_t* row_sums = nullptr;
  UInt32s offset;
  UInt32s zero = {};
  Floats scale;
  Floats shift;
};

template <bool WeightZeros>
[[gnu::flatten]] void write_tile(const SumWriter& writer, const SumTile& tile,
                                 const int32_t* row_sums) {
  using Vector = Columns<WeightZeros>;
  const int64_t stride = writer.columns;
  const int64_t rows = tile.rows;
  const int64_t corner = tile.first_row * stride + tile.first_column;
  const auto for_each_row = [&](int64_t v, const auto& body) {
    for (int64_t row = 0, place = corner + v * Floats::size; row < rows; ++row, place += stride) {
      body(row, place);
    }
  };
  const CodeWriter rounding = writer.rounding;
  uint8_t* const codes = writer.codes;
  int64_t v = 0;
  for (; codes != nullptr && (v + 2) * Floats::size <= tile.columns; v += 2) {
    const Vector first(writer, tile, row_sums, v);
    const Vector second(writer, tile, row_sums, v + 1);
    for_each_row(v, [&](int64_t row, int64_t place) {
      rounding.store(first.numbers(row), second.numbers(row), codes + place);
    });
  }
  for (; v * Floats::size < tile.columns; ++v) {
    const Vector vector(writer, tile, row_sums, v);
    const int64_t lanes = std::min<int64_t>(Floats::size, tile.columns - v * Floats::size);
    if (codes != nullptr) {
      for_each_row(v, [&](int64_t row, int64_t place) {
        rounding.store(vector.numbers(row), codes + place, lanes);
      });
    } else if (writer.integers != nullptr) {
      for_each_row(v, [&, to = writer.integers](int64_t row, int64_t place) {
        const Int32s sums = vector.integers(row);
        // A size that the compiler knows gives one store.
        lanes == Floats::size
            ? std::memcpy(to + place, &sums, sizeof(sums))
            : std::memcpy(to + place, &sums, sizeof(int32_t) * static_cast<size_t>(lanes));
      });
    } else {
      for_each_row(v, [&, to = writer.epilogue](int64_t row, int64_t place) {
        to.store(vector.numbers(row), place, lanes);
      });
    }
  }
  if (writer.epilogue.y == nullptr) return;
  writer.epilogue.activation(writer.epilogue.y + corner, rows, tile.columns, stride,
                             tile.first_column);
}

// A SumWriter's list, from one that has `count` entries, or one, or is left out.
template <class To, class T>
Tensor<To> spread(Context& ctx, const View<T>& list, int64_t count, const char* what) {
  if (list.present() && list.size() != count && list.size() != 1) {
    fail(what, " of shape ", list.shape(), " cannot serve ", count, " outputs");
  }
  Tensor<To> result = ctx.filled<To>({count + Floats::size}, list.size() == 1 ? list[0] : 0);
  std::copy(list.begin(), list.end(), result.begin());
  return result;
}

}  // namespace

int64_t QuantizedWeights::checked_run_length(int64_t groups, int64_t runs) const {
  const int64_t length = run_length > 0 ? run_length : 4 * codes.dim(-2);
  const Shape expected{groups, ceil_div(outputs() / max_dim(groups, 1), panel_width), runs,
                       ceil_div(length, 4), 4 * panel_width};
  if (codes.size() == 0 || codes.shape() != expected || outputs() % groups != 0) {
    fail("the weights are packed as ", codes.shape(), ", not as ", expected);
  }
  return length;
}

SumWriter::SumWriter(Context& ctx, const QuantizedInput& x, const QuantizedWeights& weights,
                     const View<float>& bias, float output_scale)
    : columns(weights.outputs()),
      offsets(spread<int32_t>(ctx, weights.bias, columns, "a bias")),
      scales(spread<float>(ctx, weights.scales, columns, "scales")),
      shifts(spread<float>(ctx, bias, columns, "a bias")) {
  if (std::any_of(weights.zero_points.begin(), weights.zero_points.end(), std::identity())) {
    weight_zeros = spread<int32_t>(ctx, weights.zero_points, columns, "zero points");
  }
  const int32_t zero = x.zero_point + left_shift;
  std::transform(weights.sums.begin(), weights.sums.end(), offsets.begin(), offsets.begin(),
                 [zero](uint32_t sum, uint32_t offset) { return offset - zero * sum; });
  for (int64_t i = 0; i < columns; i += Floats::size) {
    (Floats::load(&scales[i]) * x.scale / output_scale).store(&scales[i]);
    (Floats::load(&shifts[i]) / output_scale).store(&shifts[i]);
  }
}

void SumWriter::write(const SumTile& tile, const int32_t* row_sums) const {
  (row_sums != nullptr ? write_tile<true> : write_tile<false>)(*this, tile, row_sums);
}

}  // namespace onnxconv
