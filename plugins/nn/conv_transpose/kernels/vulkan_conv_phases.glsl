// Which terms a result of a transposed convolution gathers. The axes are those of the convolution
// that is transposed: their inputs are the results here.
#ifndef ONNXCONV_CONV_PHASES_GLSL
#define ONNXCONV_CONV_PHASES_GLSL

#include "onnxconv/kernels/vulkan_conv_axis.glsl"

struct TransposedConv {
  ConvAxis height;
  ConvAxis width;
  int height_period;
  int width_period;
  int groups;
  int group_inputs;
};

// Term i comes through `first_tap + i * period`, from `first_source - i * step` if x has that.
struct Terms {
  int count;
  int first_tap;
  int period;
  int first_source;
  int step;
};

Terms terms_of(ConvAxis axis, int period, int place) {
  const int reach = place + axis.before;
  const int end = min(period, axis.kernel);
  int tap = 0;
  while (tap < end && tap * axis.dilation % axis.stride != reach % axis.stride) ++tap;
  return Terms(tap < end ? (axis.kernel - tap + period - 1) / period : 0, tap, period,
               reach / axis.stride - tap * axis.dilation / axis.stride,
               axis.dilation / (axis.stride / period));
}

int tap_of(Terms terms, int i) { return terms.first_tap + i * terms.period; }
int source_of(Terms terms, int i) { return terms.first_source - i * terms.step; }

#endif
