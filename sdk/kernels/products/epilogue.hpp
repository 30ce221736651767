// What a layer does to its sums before they leave the cache: bias, residual, bounds, activation.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/matrix_product.hpp"

namespace onnxconv {

/// A layer's result in memory, and the steps that finish it. The last axis holds the channels.
struct Epilogue {
  float* y = nullptr;
  const float* bias = nullptr;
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

  /// Makes `product` write the channels from `channel` on, and finish them.
  void attach(MatrixProduct& product, int64_t channel = 0) const {
    product.c = y + channel;
    product.bias = bias != nullptr ? bias + channel : nullptr;
    product.residual = residual != nullptr ? residual + channel : nullptr;
    product.clamp = clamp;
    product.activation = activation;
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
