// Where the window of a convolution falls along one spatial axis, as in conv_axis.hpp.
#ifndef ONNXCONV_CONV_AXIS_GLSL
#define ONNXCONV_CONV_AXIS_GLSL

struct ConvAxis {
  int inputs;
  int outputs;
  int kernel;
  int stride;
  int dilation;
  int before;
};

// The input position under the first tap of one result's window. It may lie in the padding.
int window_start(ConvAxis axis, int result) { return result * axis.stride - axis.before; }

bool is_below(int position, int size) { return uint(position) < uint(size); }

// Divides `number`, which is not negative, and gives the remainder.
int split_off(inout int number, int divisor) {
  const int whole = number;
  number = int(uint(whole) / uint(divisor));
  return whole - number * divisor;
}

#endif
