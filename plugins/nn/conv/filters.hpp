// Conv's weights in the layouts that the channels-last kernels read.
#pragma once

#include "onnxconv/plugin.hpp"

/// Weights [outputs, inputs / groups, kernel...] whose dims are all known.
struct Filters {
  onnxconv::sdk::Value weights;
  onnxconv::sdk::Int64s kernel;
  int64_t outputs;
  int64_t group_inputs;
  int64_t groups;

  /// Whether each channel has one filter of its own.
  bool depthwise() const { return groups > 1 && groups == outputs && group_inputs == 1; }
  /// How many groups `pack` makes one of, with zeros off the diagonal. Narrow groups would leave
  /// most of a vector empty.
  int64_t joined() const;

  /// Packs constant weights, with each filter multiplied by its scale.
  onnxconv::sdk::Value pack(const std::vector<double>& scale) const;
  /// Adds nodes that pack computed weights. Those from other weights then run once, at load time.
  onnxconv::sdk::Value add_packing(onnxconv::sdk::Rewriter& graph) const;
};
