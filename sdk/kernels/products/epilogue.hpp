// What a layer does to its sums before they leave the cache: bias, residual, bounds, activation.
#pragma once

#include <cstdint>
#include <limits>

#include "onnxconv/kernels/matrix_tile.hpp"
#include "onnxconv/runtime/activation.hpp"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/simd_math.hpp"

namespace onnxconv {

/// Bounds for a result. Unlike an Activation, they apply while it is still in registers.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  simd::Floats operator()(simd::Floats x) const { return simd::min(simd::max(x, low), high); }
};

/// A layer's result in memory, and the steps that finish it. The last axis holds the channels.
struct Epilogue {
  float* y = nullptr;
  const float* bias = nullptr;
  /// Laid out like y. It may be y itself, which accumulates.
  const float* residual = nullptr;
  Clamp clamp = {};
  Activation activation = {};

  /// The bias of `lanes` channels, or zeros.
  simd::Floats load_bias(int64_t channel, int64_t lanes) const {
    return bias != nullptr ? simd::Floats::load(bias + channel, lanes) : 0.0F;
  }

  /// Stores `lanes` sums that hold their bias at `offset`. Only the activation is still to come.
  void store(simd::Floats sums, int64_t offset, int64_t lanes) const {
    if (residual != nullptr) sums = sums + simd::Floats::load(residual + offset, lanes);
    clamp(sums).store(y + offset, lanes);
  }

  /// Takes a tile through all the steps, for `columns` channels from `column` on. Its rows start at
  /// row `first` of y, whose rows are `stride` apart. The first `Whole` vectors are known to be
  /// full.
  template <int Whole, int Rows, int Vectors>
  [[gnu::always_inline]] void finish(Tile<Rows, Vectors>& tile, int64_t first, int64_t stride,
                                     int64_t column, int64_t columns) const {
    using simd::Floats;
    const int64_t start = first * stride + column;
    const auto lanes = [columns](int64_t vector) {
      return min_dim(max_dim(columns - vector * Floats::size, 0), Floats::size);
    };
    const auto add_rows = [&](const float* addends, int64_t step) {
      tile.for_each([&](Floats& sum, int row, int64_t vector) {
        const float* from = addends + row * step + vector * Floats::size;
        sum = sum + (vector < Whole ? Floats::load(from) : Floats::load(from, lanes(vector)));
      });
    };
    if (bias != nullptr) add_rows(bias + column, 0);
    if (residual != nullptr) add_rows(residual + start, stride);
    const Clamp bounds = clamp;
    if (bounds.low != Clamp{}.low) {
      tile.for_each([&](Floats& sum, int, int) { sum = simd::max(sum, bounds.low); });
    }
    if (bounds.high != Clamp{}.high) {
      tile.for_each([&](Floats& sum, int, int) { sum = simd::min(sum, bounds.high); });
    }
    float* const corner = y + start;
    tile.for_each([&](Floats& sum, int row, int64_t vector) {
      float* to = corner + row * stride + vector * Floats::size;
      vector < Whole ? sum.store(to) : sum.store(to, lanes(vector));
    });
    activation(corner, Rows, columns, stride, column);
  }

  /// For one of several terms of the sums. Those after the first add to y.
  Epilogue for_term(bool first, bool last) const {
    return {y, first ? bias : nullptr, first ? residual : y, last ? clamp : Clamp(),
            last ? activation : Activation()};
  }

  /// For the part of y that starts at `offset`, which is in the given channel.
  Epilogue from(int64_t offset, int64_t channel = 0) const {
    return {y + offset, bias != nullptr ? bias + channel : nullptr,
            residual != nullptr ? residual + offset : nullptr, clamp, activation.from(channel)};
  }
};

/// The result of a layer whose options have a bias, a residual, a clamp and an activation. It takes
/// the residual's memory if that is free, and leaves a residual that broadcasts until finish().
class LayerResult {
 public:
  template <class Options>
  LayerResult(Context& ctx, const Shape& shape, const Options& options)
      : residual_(options.residual),
        clamp_(options.clamp),
        activation_(options.activation),
        y_(allocate(ctx, shape, residual_)) {
    prepare(options.bias);
  }

  const Epilogue& epilogue() const { return epilogue_; }
  bool empty() const { return y_.size() == 0; }

  /// Call it once every sum has been through the epilogue.
  Tensor<float> finish(Context& ctx);

 private:
  static Tensor<float> allocate(Context& ctx, const Shape& shape, const View<float>& residual);
  void prepare(const View<float>& bias);
  bool broadcasts() const { return residual_.present() && residual_.shape() != y_.shape(); }

  const View<float>& residual_;
  Clamp clamp_;
  Activation activation_;
  Tensor<float> y_;
  Epilogue epilogue_;
};

}  // namespace onnxconv
