// For the kernel of a layer that a plugin adds. Later releases keep what this file declares, but
// not what it includes.
#pragma once

#include <cstdint>
#include <span>

#include "onnxconv/kernels/epilogue.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {

/// What a layer has taken over. The converter's `add_epilogue` writes it: only hand it on.
struct LayerOptions {
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

/// Gives activation(clamp(sums + bias + residual)), where the sums have this shape, with the
/// channels last. `compute_row(row, sums)` sets the std::span<float> of one row's channels, in
/// roughly `cost` nanoseconds. It runs on several threads, and must not fail or use the context.
template <class ComputeRow>
Tensor<float> compute_layer(Context& ctx, const Shape& shape, const LayerOptions& options,
                            double cost, const ComputeRow& compute_row) {
  using simd::Floats;
  if (shape.empty()) fail("a layer's result needs an axis of channels");
  LayerResult result(ctx, shape, options);
  if (result.empty()) return result.finish(ctx);
  const Epilogue& epilogue = result.epilogue();
  const int64_t channels = shape.back();
  // The result may lie over the residual, so the sums need a place of their own, a line apart.
  const Tensor<float> scratch = ctx.allocate<float>({ctx.threads(), channels + 16});
  ctx.parallel_for(shape.product() / channels, cost, [&](int64_t begin, int64_t end, int thread) {
    float* const sums = scratch.data() + thread * scratch.dim(1);
    for (int64_t row = begin; row < end; ++row) {
      compute_row(row, std::span(sums, static_cast<size_t>(channels)));
      for (int64_t channel = 0; channel < channels; channel += Floats::size) {
        const int64_t lanes = min_dim(Floats::size, channels - channel);
        epilogue.store(Floats::load(sums + channel, lanes) + epilogue.load_bias(channel, lanes),
                       row * channels + channel, lanes);
      }
      epilogue.activation(epilogue.y + row * channels, 1, channels, 0);
    }
  });
  return result.finish(ctx);
}

}  // namespace onnxconv
