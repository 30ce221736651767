// Layers whose shapes have a method of their own.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Layers convolve over three axes") {
  Model(13, R"(g (float[b, 20, d, h, w] x, float[20, 20, 3, 3, 3] cube, float[7, 20, 3, 1, 1] time,
                  float[20, 1, 3, 3, 3] each, float[20, 2, 2, 3, 3] narrow, float[18, 20, 1, 1, 1] point,
                  float[20] bias) => (float[] a, float[] c, float[] e, float[] f, float[] i, float[] j) {
                 sums = Conv<pads = [1, 1, 1, 1, 1, 1]>(x, cube, bias)
                 total = Add(sums, x)
                 a = Relu(total)
                 strided = Conv<pads = [1, 1, 1, 1, 1, 1], strides = [2, 2, 2]>(x, cube, bias)
                 c = Tanh(strided)
                 padded = Conv<pads = [5, 0, 0, 6, 0, 0], dilations = [2, 1, 1]>(x, time)
                 e = Sigmoid(padded)
                 f = Conv<group = 20, pads = [1, 1, 1, 1, 1, 1]>(x, each, bias)
                 i = Conv<group = 10, auto_pad = "SAME_UPPER">(x, narrow)
                 j = Conv(x, point)
               })")
      .with_weights({"cube = float[20, 20, 3, 3, 3] in [-0.1, 0.1]", "time = float[7, 20, 3, 1, 1]",
                     "each = float[20, 1, 3, 3, 3]", "narrow = float[20, 2, 2, 3, 3]",
                     "point = float[18, 20, 1, 1, 1]", "bias = float[20]"})
      .also_without_rewrites()
      .omits("= conv(ctx")
      .given({"float[2, 20, 5, 15, 16]"})
      .matches_reference()
      .given({"float[1, 20, 1, 2, 3]"})
      .matches_reference();
}

TEST_CASE("Filters on a few channels run along the pixels") {
  Model(13, R"(g (float[b, 1, n] sound, float[b, 3, h, w] x, float[1, 1, 101] long, float[1] shift,
                  float[3, 1, 5, 4] blur, float[3, 1, 1] slopes, float[12, 1, 3, 3] many, float[3] bias)
               => (float[] a, float[] c, float[] d, float[] e, float[] f) {
                 filtered = Conv<pads = [50, 50]>(sound, long, shift)
                 a = Add(filtered, sound)
                 c = Conv<strides = [3], pads = [99, 101], dilations = [2]>(sound, long)
                 blurred = Conv<group = 3, pads = [2, 1, 2, 2]>(x, blur, bias)
                 d = PRelu(blurred, slopes)
                 e = Conv<group = 3, pads = [2, 2, 2, 2], strides = [3, 2]>(x, blur)
                 f = Conv<group = 3, pads = [1, 1, 1, 1]>(x, many)
               })")
      .with_weights({"long = float[1, 1, 101]", "shift = float[1]", "blur = float[3, 1, 5, 4]",
                     "slopes = float[3, 1, 1]", "many = float[12, 1, 3, 3]", "bias = float[3]"})
      .omits("conv_channels_last(")
      .given({"float[2, 1, 777]", "float[2, 3, 9, 131]"})
      .matches_reference()
      .given({"float[1, 1, 1]", "float[1, 3, 1, 1]"})
      .matches_reference();
  Model(13, "g (float[1, c, 5] x, float[8, 1, 3] w) => (float[] y) { y = Conv<group = 4>(x, w) }")
      .with_weights({"w = float[8, 1, 3]"})
      .given({"float[1, 2, 5]"})
      .fails("filters for 4 channels");
}

TEST_CASE("Layers with one, two or three outputs sum along the channels") {
  Model(13, R"(g (float[b, 43, h, w] x, float[b, 2, h, w] r, float[1, 43, 1, 1] one,
                  float[2, 43, 3, 3] two, float[3, 43, 2, 5] three, float[2] bias)
               => (float[] a, float[] c, float[] d) {
                 single = Conv(x, one)
                 a = Sigmoid(single)
                 pair = Conv<pads = [1, 1, 1, 1]>(x, two, bias)
                 sum = Add(pair, r)
                 c = Relu(sum)
                 d = Conv<pads = [1, 4, 1, 4], strides = [2, 1], dilations = [1, 2]>(x, three)
               })")
      .with_weights({"one = float[1, 43, 1, 1]", "two = float[2, 43, 3, 3]",
                     "three = float[3, 43, 2, 5]", "bias = float[2]"})
      .given({"float[2, 43, 13, 11]", "float[2, 2, 13, 11]"})
      .matches_reference()
      .given({"float[1, 43, 1, 1]", "float[1, 2, 1, 1]"})
      .matches_reference();
}

TEST_CASE("An activation reads constants for each channel, in every method") {
  Model(15, R"(g (float[b, 24, h, w] x, float[70, 24, 3, 3] full, float[70, 70, 1, 1] point,
                  float[70, 1, 3, 3] each, float[70, 35, 1, 2] halves, float[70, 1, 1] slopes,
                  float[1] slope, float[70] s, float[70] t) => (float[] y) {
                 first = Conv<pads = [1, 1, 1, 1]>(x, full)
                 a = PRelu(first, slopes)
                 second = Conv(a, point)
                 c = PRelu(second, slope)
                 third = Conv<group = 70, pads = [1, 1, 1, 1]>(c, each)
                 positive = Relu(third)
                 d = BatchNormalization(positive, s, s, s, t)
                 fourth = Conv<group = 2, pads = [0, 1, 0, 0]>(d, halves)
                 angle = Mul(fourth, slopes)
                 wave = Sin(angle)
                 y = Add(fourth, wave)
               })")
      .with_weights({"full = float[70, 24, 3, 3] in [-0.1, 0.1]",
                     "point = float[70, 70, 1, 1] in [-0.2, 0.2]", "each = float[70, 1, 3, 3]",
                     "halves = float[70, 35, 1, 2] in [-0.2, 0.2]", "slopes = float[70, 1, 1]",
                     "slope = float[1]", "s = float[70]", "t = float[70] in [1, 2]"})
      .also_without_rewrites()
      .emits(".activation = {leaky_relu, ")
      .emits("expand_and_depthwise_conv(")
      .omits("elementwise(")
      .omits("leaky_relu(ctx")
      .given({"float[1, 24, 47, 45]"})
      .matches_reference()
      .given({"float[2, 24, 2, 3]"})
      .matches_reference();
}

TEST_CASE("Long rows of taps use Winograd along one axis, and keep a NaN to its own results") {
  Model(13, R"(g (float[b, 70, n] x, float[b, 70, h, w] image, float[70, 70, 11] long,
                  float[41, 70, 3] short, float[33, 70, 2, 5] wide, float[70] bias, float[41, 1] slopes,
                  float[n] marks) => (float[] a, float[] c, float[] d, float[] spread) {
                 sums = Conv<pads = [15, 15], dilations = [3]>(x, long, bias)
                 a = Add(sums, x)
                 narrow = Conv<pads = [2, 0]>(x, short)
                 c = PRelu(narrow, slopes)
                 d = Conv<pads = [1, 2, 0, 3], strides = [2, 1]>(image, wide)
                 roots = Sqrt(marks)
                 marked = Mul(x, roots)
                 spread = Conv<pads = [5, 5]>(marked, long)
               })")
      .with_weights({"long = float[70, 70, 11]", "short = float[41, 70, 3]",
                     "wide = float[33, 70, 2, 5]", "bias = float[70]", "slopes = float[41, 1]"})
      .given({"float[2, 70, 1003]", "float[2, 70, 21, 46]", "float[1003] in [-0.004, 1]"})
      .matches_reference()
      .given({"float[1, 70, 1]", "float[1, 70, 1, 1]", "float[1] {1}"})
      .matches_reference();
}

TEST_CASE("Large images and long sequences are framed a band at a time") {
  Model(13, R"(g (float[b, 12, h, w] x, float[b, 12, n] line, float[10, 12, 3, 3] square,
                  float[12, 12, 3] taps) => (float[] a, float[] c, float[] d) {
                 a = Conv<pads = [1, 1, 120, 1], strides = [2, 2]>(x, square)
                 sums = Conv<pads = [512, 0], dilations = [256]>(line, taps)
                 c = Add(sums, line)
                 d = Conv<pads = [15000, 15000], strides = [3]>(line, taps)
               })")
      .with_weights({"square = float[10, 12, 3, 3]", "taps = float[12, 12, 3]"})
      .given({"float[2, 12, 131, 97]", "float[2, 12, 17001]"})
      .matches_reference();
}
