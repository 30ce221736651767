// Exact products of bytes on x86 without VNNI. Its quick instruction gives sums of two products in
// 16 bits, and saturates. But the weights and each channel's largest input bound every sum. So a
// *plan* cuts the depth into *stretches* that are sure to fit, and the few steps that are not.
//
// A family gives `dot_pairs`, which is that instruction, `any_top_bit`, and `load_as_shorts`, which
// widens half a vector of signed bytes.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "onnxconv/kernels/byte_tiles.hpp"

namespace onnxconv::products {

using simd::keep_in_register;
using simd::keep_order;

/// The lengths of the stretches, in steps. Zero stands for one step that may saturate. The first
/// thread to need a plan makes it, or several make the same. Entry 0 says that it is made.
using Plan = std::atomic<uint8_t>;

struct PlannedProduct : ByteProduct {
  /// For each element of a run.
  const uint8_t* largest;
  /// [panels][widths][plan_size], since tiles that start at one panel may differ in their width.
  Plan* plans;
  int64_t plan_size;

  static constexpr int widths = simd::registers / 8;
  Plan* plan_for(int64_t column, int vectors) const {
    return plans + (column / panel_width * widths + vectors - 1) * plan_size;
  }
};

/// With `Long`, a whole stretch is summed in 16 bits, which takes two instructions for a product.
/// Without, each step is added in 32 bits, which takes three, but spares the end of a stretch.
template <class Family, bool Long>
struct ShortSums {
  using Int32s = simd::Int32s;
  using UInt16s = simd::UInt16s;
  using Product = PlannedProduct;
  static constexpr Blocking blocking = byte_blocking(1, tile_rows, Product::widths);

  /// Gives roughly the cycles that a tile takes with the plan.
  template <int Vectors = blocking.tile_vectors>
  [[gnu::noinline, gnu::flatten]] static int64_t make_plan(const Product& p, int64_t column,
                                                           Plan* plan) {
    PanelsOf<Quad> b{p.b.from(0, column).data, p.b.panel_stride};
    const int64_t steps = ceil_div(p.a.run_length, 4);
    Plan* next = plan + 1;
    int64_t cycles = 0;
    for (size_t run = 0; run < p.a.runs.size(); ++run) {
      for (int64_t k = 0; k < steps;) {
        const int64_t length =
            safe_steps<Vectors>(p.largest + 4 * k, b, min_dim(steps - k, UINT8_MAX));
        (next++)->store(static_cast<uint8_t>(length), std::memory_order_relaxed);
        cycles += Long ? (length > 0 ? 9 * length + 16 : 36) : (length > 0 ? 13 * length + 2 : 27);
        k += max_dim(length, 1);
        b.data += max_dim(length, 1) * panel_width;
      }
    }
    plan->store(1, std::memory_order_release);
    return cycles;
  }

  template <int Rows, int Vectors>
  static void multiply(const Product& p, Tiles& tiles) {
    Plan* const plan = p.plan_for(tiles.first_column, Vectors);
    if (plan->load(std::memory_order_acquire) == 0) make_plan<Vectors>(p, tiles.first_column, plan);
    p.for_each_tile<uint8_t, Rows>(
        tiles, [&](auto at, SumTile::Place place) __attribute__((always_inline)) {
          Tile<Rows, Vectors, Int32s> sums;
          const auto store = [&](Int32s sum, int row, int v) { place(row, v) = sum; };
          if constexpr (Long) sums.for_each(store);
          const Plan* next = plan + 1;
          for (const int64_t run : tiles.runs) {
            at.k = run;
            for (const int64_t end = run + tiles.run_length; at.k != end;) {
              const int64_t length = (next++)->load(std::memory_order_relaxed);
              if (length > 0) [[likely]] {
                add_stretch(at.run(at.k, 4 * length), -1, sums, place);
                continue;
              }
              // One product of each pair at a time cannot saturate.
              auto again = at.run(at.k, 4);
              add_stretch(again, 0x00ff00ff, sums, place);
              add_stretch(at, ~0x00ff00ff, sums, place);
            }
          }
          if constexpr (!Long) sums.for_each(store);
        });
  }

 private:
  template <int Vectors>
  [[gnu::always_inline]] static int64_t safe_steps(const uint8_t* largest, const PanelsOf<Quad>& b,
                                                   int64_t most) {
    using Int8s = int8_t __attribute__((vector_size(sizeof(Int32s))));
    // The bounds above and below zero. The first is raised by 1, so that a saturated pair shows.
    Tile<2, Vectors, UInt16s> bounds;
    for (int64_t step = 0; step < most; ++step) {
      const Int32s inputs = simd::repeat_word(largest + 4 * step);
      UInt16s all{};
      simd::unrolled<Vectors>([&](int v) {
        const auto weights = std::bit_cast<Int8s>(simd::load_words(b.from(step, 0).vector(v)));
        const Int8s positive = weights > 0 ? weights : Int8s{};
        const UInt16s above = Family::dot_pairs(inputs, std::bit_cast<Int32s>(positive));
        const UInt16s below = Family::dot_pairs(inputs, std::bit_cast<Int32s>(positive ^ weights));
        all |= (bounds.sums[0][v] = (Long ? bounds.sums[0][v] : UInt16s{}) + above) + 1;
        all |= bounds.sums[1][v] = (Long ? bounds.sums[1][v] : UInt16s{}) - below;
      });
      if (Family::any_top_bit(all)) return step;
    }
    return most;
  }

  static Int32s add_widened(Int32s sum, UInt16s dots) {
    return simd::wrapping_sum(sum,
                              Family::dot_halves(std::bit_cast<Int32s>(dots), Int32s{} + 0x10001));
  }

  // Calls `use(sum, dots)` for the products of one step, with the weights that `mask` keeps.
  template <class Sums>
  [[gnu::always_inline]] static void multiply_step(Sums& sums, const auto& at, int32_t mask,
                                                   const auto& use) {
    std::array<Int32s, Sums::vectors> right;
    simd::unrolled<Sums::vectors>(
        [&](int v) { right[v] = simd::load_words(at.b.vector(v)) & mask; });
    sums.for_each([&](auto& sum, int row, int v) {
      use(sum, Family::dot_pairs(simd::repeat_word(at.left(row)), right[v]));
      keep_in_register(sum);
    });
  }

  template <class Sums>
  [[gnu::always_inline]] static void add_stretch(auto& at, int32_t mask, Sums& sums,
                                                 SumTile::Place place) {
    if constexpr (Long) {
      Tile<Sums::rows, Sums::vectors, UInt16s> shorts;
      do {
        multiply_step(shorts, at, mask, [](UInt16s& sum, UInt16s dots) { sum += dots; });
      } while (at.advance());
      keep_order();
      shorts.for_each(
          [&](UInt16s dots, int row, int v) { place(row, v) = add_widened(place(row, v), dots); });
      keep_order();
    } else {
      do {
        keep_order();
        multiply_step(sums, at, mask,
                      [](Int32s& sum, UInt16s dots) { sum = add_widened(sum, dots); });
      } while (at.advance());
    }
  }
};

/// For a left operand of int16_t. A vector of sums has two lanes for each of half as many columns.
template <class Family>
struct WideSums {
  using Int32s = simd::Int32s;
  using Product = ByteProduct;
  static constexpr int lanes = simd::Floats::size;
  static constexpr Blocking blocking = byte_blocking(2, tile_rows, simd::registers / 8);

  template <int Rows, int Vectors>
  static void multiply(const Product& p, Tiles& tiles) {
    // The registers hold the sums of half a tile.
    constexpr int first = std::min(Vectors, simd::registers / 16);
    p.for_each_tile<int16_t, Rows>(
        tiles, [&](const auto& at, SumTile::Place place) __attribute__((always_inline)) {
          sum_part<Rows, 0, first>(at, tiles, place);
          if constexpr (first < Vectors) sum_part<Rows, first, Vectors - first>(at, tiles, place);
        });
  }

 private:
  template <int Rows, int First, int Vectors>
  [[gnu::always_inline]] static void sum_part(auto at, const Tiles& tiles, SumTile::Place place) {
    using Int64s = int64_t __attribute__((vector_size(sizeof(Int32s))));
    Tile<Rows, 2 * Vectors, Int32s> tile;
    for (const int64_t run : tiles.runs) {
      at.run(run, tiles.run_length);
      do {
        std::array<Int32s, 2 * Vectors> right;
        simd::unrolled<2 * Vectors>([&](int v) {
          right[v] = Family::load_as_shorts(at.b.vector(First + v / 2) + v % 2 * lanes / 2);
        });
        tile.for_each([&](Int32s& sum, int row, int v) {
          int64_t four = 0;
          std::memcpy(&four, at.left(row), sizeof(four));
          const Int32s dots = Family::dot_halves(std::bit_cast<Int32s>(Int64s{} + four), right[v]);
          sum = simd::wrapping_sum(sum, dots);
          keep_in_register(sum);
        });
      } while (at.advance());
    }
    simd::unrolled<Rows * Vectors>([&](int i) {
      const int row = i / Vectors;
      const int v = i % Vectors;
      place(row, First + v) = add_neighbours(tile.sums[row][2 * v], tile.sums[row][2 * v + 1],
                                             std::make_index_sequence<lanes>());
    });
  }

  template <size_t... I>
  static Int32s add_neighbours(Int32s a, Int32s b, std::index_sequence<I...> /*lanes*/) {
    return simd::wrapping_sum(__builtin_shufflevector(a, b, (2 * I)...),
                              __builtin_shufflevector(a, b, (2 * I + 1)...));
  }
};

/// The quickest of the three kernels for a product, as the first tile's columns show it.
template <class Family>
class ShortSumsMethod {
 public:
  /// No input exceeds `largest`, which has a code for each channel.
  ShortSumsMethod(Context& ctx, const ByteProduct& product, const View<uint8_t>& largest)
      : run_size_(ceil_div(product.a.run_length, 4) * 4),
        steps_(std::ssize(product.a.runs) * run_size_ / 4),
        along_run_(ctx.filled<uint8_t>({run_size_}, 0)),
        plans_(ctx.allocate<Plan>(
            {ceil_div(product.columns, panel_width), PlannedProduct::widths, steps_ + 1})),
        product_{product, along_run_.data(), plans_.data(), steps_ + 1} {
    for (int64_t k = 0; k < product.a.run_length; k += largest.size()) {
      std::copy(largest.begin(), largest.end(), &along_run_[k]);
    }
    for (int64_t i = 0; i < plans_.size(); i += steps_ + 1) {
      plans_[i].store(0, std::memory_order_relaxed);
    }
    consider<ShortSums<Family, true>>();
    if (cycles_ > 13 * steps_) consider<ShortSums<Family, false>>();
  }

  /// Whether many steps may saturate.
  bool is_slow() const { return cycles_ > 14 * steps_ + 2; }

  void multiply(Context& ctx, double cost) const {
    const LeftRows& a = product_.a;
    const int64_t extent = a.start(a.count - 1) + a.runs.back() + run_size_;
    if (cycles_ <= 20 * steps_ + 16 || extent > 4 * a.count * a.depth()) {
      return compute_product(&ctx, *kernel_, product_, cost);
    }
    const Tensor<int16_t> wide = ctx.allocate<int16_t>({extent});
    const auto* const bytes = static_cast<const uint8_t*>(a.data);
    ctx.parallel_for(extent, 0.05, [&](int64_t begin, int64_t end) {
      std::copy(bytes + begin, bytes + end, &wide[begin]);
    });
    PlannedProduct widened = product_;
    widened.a.data = wide.data();
    compute_product(&ctx, microkernel<WideSums<Family>>, widened, cost);
  }

 private:
  template <class Kernel>
  void consider() {
    const bool whole = product_.columns >= Kernel::blocking.tile_vectors * simd::Floats::size;
    const int64_t cycles = whole ? Kernel::make_plan(product_, 0, plans_.data())
                                 : Kernel::template make_plan<1>(product_, 0, plans_.data());
    plans_[0].store(0, std::memory_order_relaxed);
    if (cycles >= cycles_) return;
    cycles_ = cycles;
    kernel_ = &microkernel<Kernel>;
  }

  int64_t run_size_;
  int64_t steps_;
  Tensor<uint8_t> along_run_;
  Tensor<Plan> plans_;
  PlannedProduct product_;
  const Microkernel* kernel_ = nullptr;
  int64_t cycles_ = INT64_MAX;
};

}  // namespace onnxconv::products
