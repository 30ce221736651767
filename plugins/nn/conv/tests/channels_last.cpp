#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A residual block becomes three layers, whatever the size of the image") {
  // The sizes lead to the direct method, and to each way of deriving Winograd's filters.
  Model(15, R"(g (float[b, 70, h, w] x, float[90, 70, 3, 3] u, float[70, 90, 3, 3] v,
                  float[90] s, float[90] t, float[70] c, float[70, 70, 1, 1] p) => (float[] y) {
                 first = Conv<pads = [1, 1, 1, 1]>(x, u, s)
                 normal = BatchNormalization(first, s, t, s, t)
                 active = Tanh(normal)
                 second = Conv<pads = [2, 2, 2, 2], dilations = [2, 2]>(active, v, c)
                 shortcut = Conv(x, p)
                 sum = Add(second, shortcut)
                 y = Relu(sum)
               })")
      .with_weights({"u = float[90, 70, 3, 3] in [-0.05, 0.05]", "v = float[70, 90, 3, 3]",
                     "s = float[90]", "t = float[90] in [1, 2]", "c = float[70]",
                     "p = float[70, 70, 1, 1]"})
      .also_without_rewrites()
      .emits(".activation =")
      .emits(".residual =")
      .emits(".clamp =")
      .omits("elementwise(")
      .given({"float[1, 70, 1, 1]"})
      .matches_reference()
      .given({"float[2, 70, 3, 2]"})
      .matches_reference()
      .given({"float[1, 70, 14, 15]"})
      .matches_reference()
      .given({"float[2, 70, 23, 22]"})
      .matches_reference()
      .given({"float[1, 70, 45, 54]"})
      .matches_reference()
      .given({"float[0, 70, 4, 4] {}"})
      .gives({"float[0, 70, 4, 4] {}"});
}

TEST_CASE("Layers stride, pad and group over one axis and two") {
  Model(13, R"(g (float[b, 12, h, w] x, float[b, 12, n] line, float[20, 12, 5, 2] dense,
                  float[7, 12, 1, 1] point, float[36, 2, 3, 3] narrow, float[40, 6, 1, 3] wide,
                  float[24, 1, 3, 3] twice, float[5, 12, 4] taps, float[20] bias)
               => (float[] a, float[] c, float[] d, float[] e, float[] f, float[] i, float[] j) {
                 a = Conv<strides = [2, 3], pads = [4, 0, 1, 2]>(x, dense, bias)
                 c = Conv(x, point)
                 d = Conv<strides = [2, 2]>(x, point)
                 e = Conv<group = 6, auto_pad = "SAME_LOWER", strides = [2, 2]>(x, narrow)
                 f = Conv<group = 2, dilations = [1, 2], pads = [0, 2, 0, 2]>(x, wide)
                 i = Conv<group = 12, pads = [1, 1, 1, 1]>(x, twice)
                 j = Conv<strides = [2], pads = [3, 0]>(line, taps)
               })")
      .with_weights({"dense = float[20, 12, 5, 2]", "point = float[7, 12, 1, 1]",
                     "narrow = float[36, 2, 3, 3]", "wide = float[40, 6, 1, 3]",
                     "twice = float[24, 1, 3, 3]", "taps = float[5, 12, 4]", "bias = float[20]"})
      .also_without_rewrites()
      .omits("= conv(ctx")
      .given({"float[1, 12, 1, 1]", "float[1, 12, 1]"})
      .matches_reference()
      .given({"float[2, 12, 18, 21]", "float[2, 12, 100]"})
      .matches_reference();
}

TEST_CASE("Depthwise layers have windows of any size") {
  Model(13, R"(g (float[b, 37, h, w] x, float[b, 37, n] line, float[37, 1, 3, 3] three,
                  float[37, 1, 5, 5] five, float[37, 1, 7, 7] seven, float[37, 1, 4] taps,
                  float[37] bias)
               => (float[] a, float[] c, float[] d, float[] e, float[] f, float[] i)
               <float low = {0}, float high = {0.5}> {
                 plain = Conv<group = 37, pads = [1, 1, 1, 1]>(x, three, bias)
                 a = Clip(plain, low, high)
                 strided = Conv<group = 37, auto_pad = "SAME_UPPER", strides = [2, 2]>(x, three)
                 c = Sigmoid(strided)
                 wider = Conv<group = 37, pads = [2, 2, 2, 2]>(x, five)
                 d = Add(wider, x)
                 e = Conv<group = 37, pads = [2, 2, 2, 2], strides = [2, 2]>(x, five)
                 f = Conv<group = 37, pads = [3, 3, 3, 3]>(x, seven, bias)
                 i = Conv<group = 37, pads = [6, 0], dilations = [2]>(line, taps)
               })")
      .with_weights({"three = float[37, 1, 3, 3]", "five = float[37, 1, 5, 5]",
                     "seven = float[37, 1, 7, 7]", "taps = float[37, 1, 4]", "bias = float[37]"})
      .also_without_rewrites()
      .emits("depthwise_conv(ctx")
      .omits("conv_channels_last(ctx")
      .given({"float[1, 37, 1, 2]", "float[1, 37, 1]"})
      .matches_reference()
      .given({"float[2, 37, 11, 45]", "float[2, 37, 300]"})
      .matches_reference();
}

TEST_CASE("A depthwise layer takes over a pointwise one that nothing else needs") {
  Model(13, R"(g (float[b, 5, h, w] x, float[40, 5, 1, 1] u, float[40, 5, 1, 1] v, float[40] c,
                  float[40, 1, 3, 3] three, float[40, 1, 5, 5] five)
               => (float[] y, float[] z, float[] kept, float[] apart) {
                 expanded = Conv(x, u, c)
                 active = Relu(expanded)
                 filtered = Conv<group = 40, pads = [1, 1, 1, 1]>(active, three, c)
                 y = Tanh(filtered)
                 plain = Conv(x, v)
                 z = Conv<group = 40, pads = [6, 2, 1, 2], strides = [2, 2]>(plain, five)
                 kept = Conv(x, u)
                 apart = Conv<group = 40, pads = [1, 1, 1, 1]>(kept, three)
               })")
      .with_weights({"u = float[40, 5, 1, 1]", "v = float[40, 5, 1, 1]", "c = float[40]",
                     "three = float[40, 1, 3, 3]", "five = float[40, 1, 5, 5]"})
      .also_without_rewrites()
      .emits("= expand_and_depthwise_conv(ctx")
      .emits("= depthwise_conv(ctx")
      .given({"float[1, 5, 4, 3]"})
      .matches_reference()
      .given({"float[3, 5, 39, 31]"})
      .matches_reference();
}

TEST_CASE("Weights of a fixed shape are packed at run time, and nothing folds into them") {
  Model(13, R"(g (float[1, 4, h, w] x, float[6, 2, 2, 3] u, float[6] b, float[4, 1, 3, 3] v,
                  float[4, 1, 1] s) => (float[] y, float[] z) {
                 y = Conv<group = 2>(x, u, b)
                 depthwise = Conv<group = 4>(x, v)
                 z = Mul(depthwise, s)
               })")
      .with_weights({"s = float[4, 1, 1]"})
      .also_without_rewrites()
      .emits("conv_channels_last(ctx")
      .given({"float[1, 4, 6, 9]", "float[6, 2, 2, 3]", "float[6]", "float[4, 1, 3, 3]"})
      .matches_reference();
}

TEST_CASE("A scale along another axis than the channels stays outside the weights") {
  Model(13, R"(g (float[1, 3, 3, 3] x, float[3, 3, 1, 1] w, float[3] s) => (float[] y) {
                 product = Conv(x, w)
                 y = Mul(product, s)
               })")
      .with_weights({"w = float[3, 3, 1, 1]", "s = float[3]"})
      .emits("multiply(ctx")
      .given({"float[1, 3, 3, 3]"})
      .matches_reference();
}
