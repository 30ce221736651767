// What the built-in layers take over, beyond what sdk/layer.hpp offers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxconv/sdk/expression.hpp"
#include "onnxconv/sdk/layer.hpp"

namespace onnxconv::sdk {

/// The input of a float32 layer that multiplies each output's weights, if it is there: a float64
/// constant with a number for each output, or one for all.
inline constexpr size_t scales_input = 4;

/// Whether a value is a float32 constant that varies along `axis` of `target` at most, and that
/// leaves the shape of `target` as it is when they broadcast.
bool is_per_channel(Value value, Value target, int64_t axis);

/// The result of a node that is to become a layer: `alpha * product + beta * addend`.
struct LayerSums {
  Value value;
  int64_t channels = 0;
  int64_t axis = -1;
  /// Unless it is a constant for each channel, beta must be 1.
  Value addend = {};
  /// The constant weights, if they may be scaled. No other layer can then share them.
  Value scalable = {};
  double alpha = 1;
  double beta = 1;
};

/// A layer's sums, together with each BatchNormalization, and each Add, Sub, Mul and Div by a
/// constant for each channel, that follows them. That stops before numbers so large that the order
/// of the steps would show, and at once if the sums are exact.
struct FoldedSums {
  explicit FoldedSums(const LayerSums& sums);

  /// What the layer replaces.
  Value end;
  /// Constants for its inputs, where it needs them.
  Value scales;
  Value bias;
  /// The addend, if it is no such constant, for the layer to add.
  Value addend;
  /// The addend of exact sums, since a kernel may add its own before they are complete.
  Value late_addend;

  /// The layer's result plus the late addend.
  Value finish(Rewriter& graph, Value y) const {
    return late_addend ? graph.add("Add", {y, late_addend}) : y;
  }
};

/// A layer's last two steps: bounds, and any elementwise function.
struct LayerFunctions {
  /// The lower and the upper bound, or empty.
  std::vector<float> clamp;
  std::optional<Expression> activation;
  /// The activation's operands after the first: constants with a number for each channel.
  Values lists = {};

  /// Reads the attributes. A node that is several layers tells theirs apart by a suffix.
  static LayerFunctions of(const Node& layer, const std::string& suffix = "");
  /// For a new layer. The lists go past the inputs that any layer has of its own.
  void add_to(Values& inputs, Attributes& attributes, const std::string& suffix = "") const;
  /// Adds the options clamp and activation.
  void add_options(Options& options) const;
};

/// As absorb_epilogue, but the activation may also read constants for each channel, as PRelu does.
void absorb_epilogue_by_channel(Rewriter& layer);

}  // namespace onnxconv::sdk
