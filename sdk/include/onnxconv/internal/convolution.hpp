// The attributes and shapes that the convolution ops share.
#pragma once

#include <cstdint>
#include <string>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// An attribute such as `strides`, or an empty list. Refuses an entry below `lowest` or above 2^24.
Int64s window_list(const Node& node, const char* name, int64_t lowest);

/// Lists have one entry for each spatial axis, two for pads, or none if they take their defaults.
struct Convolution {
  Int64s kernel;
  Int64s strides;
  Int64s pads;
  Int64s dilations;
  /// NOTSET, SAME_UPPER or SAME_LOWER. VALID becomes NOTSET without pads.
  std::string auto_pad;
  int64_t groups = 1;

  /// Reads and checks the attributes. Pads beside an auto_pad are refused, or else dropped, as
  /// ONNX Runtime does for pools.
  static Convolution of(const Node& node, bool auto_pad_wins = false);

  /// The number of spatial axes, if a list or an operand tells it. Refuses a disagreement.
  std::optional<size_t> axes(Value x, Value weights) const;
  int64_t stride(size_t axis) const { return strides.empty() ? 1 : strides[axis]; }
  /// The padding on both sides together, when `pads` gives it.
  int64_t padding(size_t axis) const;
  /// The kernel's size, from the attribute or from weights in ONNX's layout.
  Dim kernel_size(size_t axis, Value weights) const;
  /// The distance that the dilated kernel covers.
  Dim span(size_t axis, Value weights) const;
  /// The size of a forward convolution's result.
  Dim output_size(size_t axis, Dim input, Value weights) const;

  /// Adds the options strides, pads, padding and dilations, in that order.
  void add_window(Options& options) const;
  /// All but `group`, for a new node.
  Attributes window_attributes() const;
};

/// Adds a Transpose that moves axis 1 to the end, or the last axis to 1. The rank must be known.
Value to_channels_last(Rewriter& graph, Value x);
Value to_channels_first(Rewriter& graph, Value x);

}  // namespace onnxconv::sdk
