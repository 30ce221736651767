// Constant weights of 8 bits, and the lists that a layer needs beside them.
#pragma once

#include "quantized.hpp"

namespace int8 {

/// Weights in any of ONNX's layouts. A matrix has one tap.
struct Filters {
  Quantized source;
  int64_t outputs = 0;
  /// In each group.
  int64_t inputs = 0;
  int64_t taps = 1;
  int64_t groups = 1;
  /// Whether the source is [inputs, outputs], and not [outputs, inputs, taps...].
  bool outputs_last = false;

  bool depthwise() const { return groups > 1 && groups == outputs && inputs == 1; }

  /// Whether all is constant, the scales go by output, and packing adds little to the size.
  bool suit_a_layer() const;
  /// Sets the codes, scales, zero points and sums among a layer's inputs.
  void set_inputs(Values& layer) const;
};

}  // namespace int8
