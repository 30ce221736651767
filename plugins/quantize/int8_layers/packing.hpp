// Constant weights of 8 bits in the layouts that the kernels read.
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
  /// How many taps lie side by side in the layer's input.
  int64_t taps_in_run = 1;
  /// Whether the source is [inputs, outputs], and not [outputs, inputs, taps...].
  bool outputs_last = false;

  bool depthwise() const { return groups > 1 && groups == outputs && inputs == 1; }
  int64_t run_length() const { return taps_in_run * inputs; }

  /// Whether all is constant, the scales go by output, and packing adds little to the size.
  bool can_pack() const;
  /// Sets the codes, scales, zero points and sums among a layer's inputs. All codes become signed.
  void pack_into(Values& layer) const;
};

}  // namespace int8
