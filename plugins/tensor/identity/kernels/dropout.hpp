// Dropout, for a model that may be in training mode or that asks for the mask.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <tuple>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct DropoutOptions {
  double ratio = 0.5;
  bool training = false;
  /// With a seed, every call drops the same elements.
  std::optional<uint64_t> seed{};
};

namespace detail {

// Draw number `position` of the SplitMix64 generator, in [0, 1).
inline double dropout_draw(uint64_t position) {
  uint64_t bits = position * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

inline std::atomic<uint64_t> dropout_draws{0};

}  // namespace detail

/// Gives the result and the mask of the elements that were kept.
template <class Mask = bool, class T>
std::tuple<View<T>, View<Mask>> dropout(Context& ctx, View<T> input, DropoutOptions options = {}) {
  Tensor<Mask> mask = ctx.filled(input.shape(), static_cast<Mask>(1));
  if (!options.training || options.ratio == 0) return {input, mask};
  if (!(options.ratio > 0 && options.ratio < 1)) fail("the dropout ratio must be in [0, 1)");
  const uint64_t first =
      options.seed ? *options.seed << 32 : detail::dropout_draws.fetch_add(input.size());
  const auto scale = static_cast<Compute<T>>(1 / (1 - options.ratio));
  Tensor<T> result = ctx.reuse(input);
  for (int64_t i = 0; i < input.size(); ++i) {
    const bool kept = detail::dropout_draw(first + i + 1) >= options.ratio;
    mask[i] = static_cast<Mask>(kept ? 1 : 0);
    result[i] = static_cast<T>(kept ? input[i] * scale : 0);
  }
  return {result, mask};
}

}  // namespace onnxconv
