// Dropout, for a model that may be in training mode or that asks for the mask.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "onnxconv/kernels/random_source.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct DropoutOptions {
  double ratio = 0.5;
  bool training = false;
  /// With a seed, every call drops the same elements.
  std::optional<uint64_t> seed{};
};

/// Gives the result and the mask of the elements that were kept.
template <class Mask = bool, class T>
std::tuple<View<T>, View<Mask>> dropout(Context& ctx, View<T> input, DropoutOptions options = {}) {
  Tensor<Mask> mask = ctx.filled(input.shape(), static_cast<Mask>(1));
  if (!options.training || options.ratio == 0) return {input, mask};
  if (!(options.ratio > 0 && options.ratio < 1)) fail("the dropout ratio must be in [0, 1)");
  const auto unseeded = [] {
    static RandomSource source;
    return source.draw();
  };
  RandomStream stream = options.seed ? RandomStream(0).branch(*options.seed) : unseeded();
  const auto scale = static_cast<Compute<T>>(1 / (1 - options.ratio));
  Tensor<T> result = ctx.reuse(input);
  for (int64_t i = 0; i < input.size(); ++i) {
    const bool kept = stream.uniform() >= options.ratio;
    mask[i] = static_cast<Mask>(kept ? 1 : 0);
    result[i] = static_cast<T>(kept ? input[i] * scale : 0);
  }
  return {result, mask};
}

}  // namespace onnxconv
