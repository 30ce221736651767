// The parts of a layer: an op that computes float32 sums with the channels last, and takes over the
// ops that follow it. Its result is activation(clamp(sums + bias + residual)). Its kernel finishes
// the sums with compute_layer, from onnxconv/kernels/layer.hpp.
#pragma once

#include <cstddef>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/inference.hpp"
#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// Two inputs of every layer, which may be absent. The others are the op's own.
inline constexpr size_t bias_input = 2;
inline constexpr size_t residual_input = 3;

/// In extract_config: accepts the attributes in which a layer keeps its clamp and its activation.
void accept_epilogue(const Node& layer);
/// In infer_types: sets the output's type from the shape of the sums. Refuses a bias or a residual
/// that does not suit them.
void infer_layer(Inference& layer, const MaybeDims& sums);
/// In emit: adds the kernel's options bias, residual, clamp and activation, in that order.
void add_epilogue(const Node& layer, Options& options);

/// The rewrite, for stage::bias, by which a layer takes over constants added along its last axis.
void absorb_bias(Rewriter& layer);
/// The rewrite, for stage::epilogue, by which it takes over a residual, a clamp or an activation.
void absorb_epilogue(Rewriter& layer);

}  // namespace onnxconv::sdk
