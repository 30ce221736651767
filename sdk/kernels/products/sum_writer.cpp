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
struct SumColumns {
  SumColumns(const SumWriter& writer, const SumTile& tile, const int32_t* all_row_sums,
             int64_t vector)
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

// Calls `body(row, offset in the result)` for one vector of a tile's columns.
void for_each_row(const SumWriter& writer, const SumTile& tile, int64_t vector, const auto& body) {
  const int64_t stride = writer.columns;
  const int64_t rows = tile.rows;
  int64_t place = tile.first_row * stride + tile.first_column + vector * Floats::size;
  for (int64_t row = 0; row < rows; ++row, place += stride) {
    body(row, place);
  }
}

int64_t lanes_of(const SumTile& tile, int64_t vector) {
  return std::min<int64_t>(Floats::size, tile.columns - vector * Floats::size);
}

Floats entries(const Tensor<float>& list, const SumTile& tile, int64_t vector) {
  return Floats::load(&list[tile.first_column + vector * Floats::size]);
}

// `steps_of(vector)` gives the function that gives the bounded steps of a row.
void store_codes(const SumWriter& writer, const SumTile& tile, const auto& steps_of) {
  const CodeWriter rounding = writer.rounding;
  uint8_t* const codes = writer.codes;
  int64_t v = 0;
  for (; (v + 2) * Floats::size <= tile.columns; v += 2) {
    const auto first = steps_of(v);
    const auto second = steps_of(v + 1);
    for_each_row(writer, tile, v, [&](int64_t row, int64_t place) {
      rounding.store_bounded(first(row), second(row), codes + place);
    });
  }
  for (; v * Floats::size < tile.columns; ++v) {
    const auto steps = steps_of(v);
    for_each_row(writer, tile, v, [&, lanes = lanes_of(tile, v)](int64_t row, int64_t place) {
      rounding.store_bounded(steps(row), codes + place, lanes);
    });
  }
}

template <bool WeightZeros>
[[gnu::flatten]] void write_sums_as_codes(const SumWriter& writer, const SumTile& tile,
                                          const int32_t* row_sums) {
  store_codes(writer, tile, [&](int64_t v) {
    return [vector = SumColumns<WeightZeros>(writer, tile, row_sums, v),
            low = entries(writer.lows, tile, v), high = entries(writer.highs, tile, v)](
               int64_t row) { return simd::min(simd::max(vector.numbers(row), low), high); };
  });
}

// The floats stay in the nearest cache.
template <bool WeightZeros>
[[gnu::flatten]] void write_late_codes(const SumWriter& writer, const SumTile& tile,
                                       const int32_t* row_sums) {
  alignas(Floats)
      std::array<float, size_t{SumTile::most_rows} * SumTile::most_vectors * Floats::size>
          floats;
  const int64_t width = ceil_div(tile.columns, Floats::size) * Floats::size;
  const Epilogue epilogue = writer.epilogue;
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const SumColumns<WeightZeros> vector(writer, tile, row_sums, v);
    float* const to = floats.data() + v * Floats::size;
    for_each_row(writer, tile, v, [&, lanes = lanes_of(tile, v)](int64_t row, int64_t place) {
      Floats sum = vector.numbers(row);
      if (epilogue.residual != nullptr) sum = sum + Floats::load(epilogue.residual + place, lanes);
      epilogue.clamp(sum).store(to + row * width);
    });
  }
  epilogue.activation(floats.data(), tile.rows, tile.columns, width, tile.first_column);
  store_codes(writer, tile, [&](int64_t v) {
    return [from = floats.data() + v * Floats::size, width, rounding = writer.rounding,
            scale = entries(writer.late_scales, tile, v),
            shift = entries(writer.late_shifts, tile, v)](int64_t row) {
      return rounding.bounded(multiply_add(Floats::load(from + row * width), scale, shift));
    };
  });
}

template <bool WeightZeros>
[[gnu::flatten]] void write_numbers(const SumWriter& writer, const SumTile& tile,
                                    const int32_t* row_sums) {
  for (int64_t v = 0; v * Floats::size < tile.columns; ++v) {
    const SumColumns<WeightZeros> vector(writer, tile, row_sums, v);
    const int64_t lanes = lanes_of(tile, v);
    if (writer.integers != nullptr) {
      for_each_row(writer, tile, v, [&, to = writer.integers](int64_t row, int64_t place) {
        const Int32s sums = vector.integers(row);
        // A size that the compiler knows gives one store.
        lanes == Floats::size
            ? std::memcpy(to + place, &sums, sizeof(sums))
            : std::memcpy(to + place, &sums, sizeof(int32_t) * static_cast<size_t>(lanes));
      });
    } else {
      for_each_row(writer, tile, v, [&, to = writer.epilogue](int64_t row, int64_t place) {
        to.store(vector.numbers(row), place, lanes);
      });
    }
  }
  if (writer.epilogue.y == nullptr) return;
  float* const corner = writer.epilogue.y + tile.first_row * writer.columns + tile.first_column;
  writer.epilogue.activation(corner, tile.rows, tile.columns, writer.columns, tile.first_column);
}

template <bool WeightZeros>
void write_tile(const SumWriter& writer, const SumTile& tile, const int32_t* row_sums) {
  if (writer.codes == nullptr) return write_numbers<WeightZeros>(writer, tile, row_sums);
  if (writer.lows.present()) return write_sums_as_codes<WeightZeros>(writer, tile, row_sums);
  write_late_codes<WeightZeros>(writer, tile, row_sums);
}

// A SumWriter's list, from one that has `count` entries, or one, or is left out.
template <class To, class T>
Tensor<To> per_column(Context& ctx, const View<T>& list, int64_t count, const char* what) {
  if (list.present() && list.size() != count && list.size() != 1) {
    fail(what, " of shape ", list.shape(), " cannot serve ", count, " outputs");
  }
  Tensor<To> result = ctx.filled<To>({count + Floats::size}, list.size() == 1 ? list[0] : 0);
  std::copy(list.begin(), list.end(), result.begin());
  return result;
}

}  // namespace

ONNXCONV_SHARED int64_t QuantizedWeights::checked_run_length(int64_t groups, int64_t runs) const {
  const int64_t length = run_length > 0 ? run_length : 4 * codes.dim(-2);
  const Shape expected{groups, ceil_div(outputs() / max_dim(groups, 1), panel_width), runs,
                       ceil_div(length, 4), 4 * panel_width};
  if (codes.size() == 0 || codes.shape() != expected || outputs() % groups != 0) {
    fail("the weights are packed as ", codes.shape(), ", not as ", expected);
  }
  return length;
}

ONNXCONV_SHARED SumWriter::SumWriter(Context& ctx, const QuantizedInput& x,
                                     const QuantizedWeights& weights, const View<float>& bias)
    : columns(weights.outputs()),
      offsets(per_column<int32_t>(ctx, weights.bias, columns, "a bias")),
      scales(per_column<float>(ctx, weights.scales, columns, "scales")),
      shifts(per_column<float>(ctx, bias, columns, "a bias")) {
  if (std::any_of(weights.zero_points.begin(), weights.zero_points.end(), std::identity())) {
    weight_zeros = per_column<int32_t>(ctx, weights.zero_points, columns, "zero points");
  }
  const int32_t zero = x.zero_point + left_shift;
  std::transform(weights.sums.begin(), weights.sums.end(), offsets.begin(), offsets.begin(),
                 [zero](uint32_t sum, uint32_t offset) { return offset - zero * sum; });
  for (int64_t i = 0; i < columns; i += Floats::size) {
    (Floats::load(&scales[i]) * x.scale).store(&scales[i]);
  }
}

ONNXCONV_SHARED void SumWriter::give_codes(Context& ctx, uint8_t* to, CodeWriter writer,
                                           const ChannelQuantization& output) {
  codes = to;
  rounding = writer;
  const float one = 1;
  const View<float> factors = output.factors.present() ? output.factors : View<float>(&one, {1});
  late_scales = per_column<float>(ctx, factors, columns, "factors");
  late_shifts = per_column<float>(ctx, output.shifts, columns, "shifts");
  const bool is_late = epilogue.residual != nullptr || epilogue.activation;
  if (!is_late) {
    lows = ctx.allocate<float>(scales.shape());
    highs = ctx.allocate<float>(scales.shape());
  }
  // An infinite bound times a factor of zero would be a NaN.
  constexpr float largest = std::numeric_limits<float>::max();
  const Clamp clamp{std::max(epilogue.clamp.low, -largest), std::min(epilogue.clamp.high, largest)};
  for (int64_t i = 0; i < columns; i += Floats::size) {
    const Floats factor = Floats::load(&late_scales[i]);
    const Floats shift = Floats::load(&late_shifts[i]);
    if (is_late) {
      (factor / output.scale).store(&late_scales[i]);
      (shift / output.scale).store(&late_shifts[i]);
      continue;
    }
    const auto steps = [&](Floats number) { return (number * factor + shift) / output.scale; };
    (Floats::load(&scales[i]) * factor / output.scale).store(&scales[i]);
    steps(Floats::load(&shifts[i])).store(&shifts[i]);
    const Floats from_low = rounding.bounded(steps(clamp.low));
    const Floats from_high = rounding.bounded(steps(clamp.high));
    simd::min(from_low, from_high).store(&lows[i]);
    simd::max(from_low, from_high).store(&highs[i]);
  }
}

ONNXCONV_SHARED void SumWriter::write(const SumTile& tile, const int32_t* row_sums) const {
  (row_sums != nullptr ? write_tile<true> : write_tile<false>)(*this, tile, row_sums);
}

}  // namespace onnxconv
