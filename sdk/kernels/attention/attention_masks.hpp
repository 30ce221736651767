// Applies masks to a block of scores that is stored transposed, with a query in each lane.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>

#include "onnxconv/kernels/attention_problem.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::detail {

/// A score this low has a weight of exactly zero beside one that is above a tenth of it. Exporters
/// mask with -infinity or with the lowest float.
inline constexpr float negligible_score = -1e30F;

/// Reads up to a vector's worth of numbers from each of `rows` rows, and calls `body(column,
/// vector)` for each column. Missing rows read as zero.
template <class Body>
[[gnu::always_inline]] inline void for_each_column(const float* from, int64_t stride, int64_t rows,
                                                   int64_t columns, const Body& body) {
  using simd::Floats;
  std::array<Floats, Floats::size> square;
#pragma GCC unroll 16
  for (int row = 0; row < Floats::size; ++row) {
    square[row] = row < rows ? Floats::load(from + row * stride, columns) : 0.0F;
  }
  simd::transpose(square);
#pragma GCC unroll 16
  for (int column = 0; column < Floats::size; ++column) {
    if (column < columns) body(column, square[column]);
  }
}

/// The part of a bias or a mask that lies over one block of scores.
template <class T>
class MaskBlock {
 public:
  /// `row` holds the first query's numbers for all keys, and is null if there is no such term.
  MaskBlock(const ScoreTerm<T>& term, const T* row, int64_t queries, int64_t first_key,
            int64_t keys)
      : data_(row != nullptr ? row + first_key * term.key_stride : nullptr),
        query_stride_(term.query_stride),
        key_stride_(term.key_stride),
        queries_(queries),
        keys_(keys) {}

  /// Whether the term exists and `holds(run, count)` for all of its runs of adjacent numbers.
  template <class Test>
  bool everywhere(const Test& holds) const {
    if (data_ == nullptr) return false;
    const int64_t rows = query_stride_ == 0 ? 1 : queries_;
    for (int64_t row = 0; row < rows; ++row) {
      if (!holds(data_ + row * query_stride_, key_stride_ == 0 ? 1 : keys_)) return false;
    }
    return true;
  }

  /// Sets each vector of `scores`, whose keys are `stride` apart, to `combine(scores, numbers)`.
  template <class Combine>
  [[gnu::flatten]] void apply(float* scores, int64_t stride, const Combine& combine) const {
    using simd::Floats;
    if (data_ == nullptr) return;
    for (int64_t query = 0; query < queries_; query += Floats::size) {
      const auto update = [&](int64_t key, Floats numbers) {
        float* place = scores + key * stride + query;
        combine(Floats::load(place), numbers).store(place);
      };
      if (query_stride_ == 0) {
        for (int64_t key = 0; key < keys_; ++key) {
          update(key, static_cast<float>(data_[key * key_stride_]));
        }
      } else {
        for (int64_t first = 0; first < keys_; first += Floats::size) {
          read_square(query, first,
                      [&](int64_t key, Floats numbers) { update(first + key, numbers); });
        }
      }
    }
  }

 private:
  template <class Body>
  void read_square(int64_t query, int64_t key, const Body& body) const {
    constexpr int64_t side = simd::Floats::size;
    const T* from = data_ + query * query_stride_ + key * key_stride_;
    const int64_t rows = std::min(side, queries_ - query);
    const int64_t columns = std::min(side, keys_ - key);
    if constexpr (std::is_same_v<T, float>) {
      if (key_stride_ == 1) return for_each_column(from, query_stride_, rows, columns, body);
    }
    std::array<float, side * side> numbers;
    for (int64_t row = 0; row < rows; ++row) {
      widen(from + row * query_stride_, columns, numbers.data() + row * side);
    }
    for_each_column(numbers.data(), side, rows, columns, body);
  }

  void widen(const T* from, int64_t count, float* to) const {
    if constexpr (std::is_same_v<T, bool>) {
      if (key_stride_ == 1 && count == simd::Floats::size) {
        // Compilers vectorize this for bytes, but not for bools.
        std::array<uint8_t, simd::Floats::size> bytes;
        std::memcpy(bytes.data(), from, bytes.size());
        std::copy(bytes.begin(), bytes.end(), to);
        return;
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      to[i] = static_cast<float>(from[i * key_stride_]);
    }
  }

  const T* data_;
  int64_t query_stride_;
  int64_t key_stride_;
  int64_t queries_;
  int64_t keys_;
};

/// Whether `fails(vector)` holds nowhere in a run. Lanes past its end read as `rest`.
template <class Test>
bool nowhere(const float* run, int64_t count, float rest, const Test& fails) {
  simd::Mask found = fails(simd::Floats(rest));
  simd::sweep<float>(0, count, [&](auto at) { found = found || fails(at.load(run, rest)); });
  return !simd::any(found);
}

/// All that lies over one block of scores.
class BlockMasks {
 public:
  BlockMasks(const AttentionProblem<float>& problem, int64_t item, int64_t head,
             int64_t first_query, int64_t queries, int64_t first_key, int64_t keys)
      : bias_(problem.bias, problem.bias.row(item, head, first_query), queries, first_key, keys),
        keep_(problem.keep, problem.keep.row(item, head, first_query), queries, first_key, keys),
        mask_(problem.mask, problem.mask.row(item, head, first_query), queries, first_key, keys),
        fill_(problem.fill) {}

  /// Whether every score of the block becomes negligible.
  bool hide_all() const {
    const auto hides = [](const float* run, int64_t count) {
      return nowhere(run, count, negligible_score,
                     [](simd::Floats x) { return !(x <= negligible_score); });
    };
    return mask_.everywhere(hides) ||
           (fill_ <= negligible_score && keep_.everywhere(all_are<false>));
  }

  /// Changes `scores`, whose keys are `stride` apart.
  void apply(float* scores, int64_t stride) const {
    using simd::Floats;
    add(bias_, scores, stride);
    if (!keep_.everywhere(all_are<true>)) {
      keep_.apply(scores, stride,
                  [this](Floats score, Floats keep) { return select(keep == 0.0F, fill_, score); });
    }
    add(mask_, scores, stride);
  }

 private:
  template <bool Value>
  static bool all_are(const bool* run, int64_t count) {
    return std::memchr(run, Value ? 0 : 1, static_cast<size_t>(count)) == nullptr;
  }

  static void add(const MaskBlock<float>& term, float* scores, int64_t stride) {
    using simd::Floats;
    const auto is_zero = [](const float* run, int64_t count) {
      return nowhere(run, count, 0, [](Floats x) { return x != 0.0F; });
    };
    if (term.everywhere(is_zero)) return;
    term.apply(scores, stride, [](Floats score, Floats number) { return score + number; });
  }

  MaskBlock<float> bias_;
  MaskBlock<bool> keep_;
  MaskBlock<float> mask_;
  float fill_;
};

}  // namespace onnxconv::detail
