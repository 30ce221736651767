// Normalization over the last axes of a tensor, for floats of 16 bits and more.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct LayerNormOptions {
  /// The first of the axes that are normalized together.
  int64_t axis = -1;
  float epsilon = 1e-5F;
};

// onnxconv-names: layer_norm(_, weight, bias) -> norm
/// (x - mean) / sqrt(variance + epsilon) * scale + bias. The scale and the bias broadcast to the
/// input, and either may be left out.
template <class T>
Tensor<T> layer_norm(Context& ctx, View<T> input, View<Compute<T>> scale,
                     View<Compute<T>> bias = {}, const LayerNormOptions& options = {});

/// The same, with the mean and 1 / sqrt(variance + epsilon), whose normalized axes have size 1. It
/// exists for float and double.
template <class T>
std::tuple<Tensor<T>, Tensor<T>, Tensor<T>> layer_norm_with_statistics(
    Context& ctx, View<T> input, std::type_identity_t<View<T>> scale,
    std::type_identity_t<View<T>> bias = {}, const LayerNormOptions& options = {});

// onnxconv-names: rms_norm(_, weight) -> norm
/// x / sqrt(mean(x * x) + epsilon) * scale.
template <class T>
Tensor<T> rms_norm(Context& ctx, View<T> input, View<Compute<T>> scale,
                   const LayerNormOptions& options = {});

}  // namespace onnxconv
