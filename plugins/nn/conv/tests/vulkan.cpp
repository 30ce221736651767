#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Convolutions on a device stride, pad, dilate and group", "[vulkan]") {
  Model(16, R"(g (float[b, 12, h, w] x, float[12, 12, 3, 3] same, float[70, 12, 5, 2] dense,
                  float[70] bias, float[7, 12, 1, 1] point, float[36, 2, 3, 3] narrow,
                  float[36, 1, 1] slopes)
               => (float[] a, float[] c, float[] d, float[] e) {
                 sums = Conv<pads = [2, 1, 2, 1], dilations = [2, 1]>(x, same)
                 shortcut = Conv<pads = [1, 1, 1, 1]>(x, same)
                 joined = Add(sums, shortcut)
                 a = Relu(joined)
                 c = Conv<strides = [2, 3], pads = [4, 0, 1, 2]>(x, dense, bias)
                 d = Conv<strides = [2, 2], pads = [1, 0, 0, 1]>(x, point)
                 grouped = Conv<group = 6, auto_pad = "SAME_LOWER", strides = [2, 2]>(x, narrow)
                 e = PRelu(grouped, slopes)
               })")
      .with_weights({"same = float[12, 12, 3, 3]", "dense = float[70, 12, 5, 2]",
                     "bias = float[70]", "point = float[7, 12, 1, 1]",
                     "narrow = float[36, 2, 3, 3]", "slopes = float[36, 1, 1]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits(".residual =")
      .emits(".activation = {shaders::conv_channels_last_")
      .given({"float[1, 12, 1, 1]"})
      .matches_reference()
      .given({"float[2, 12, 28, 31]"})
      .matches_reference()
      .given({"float[0, 12, 1, 1] {}"})
      .gives({"float[0, 12, 1, 1] {}", "float[0, 70, 1, 1] {}", "float[0, 7, 1, 1] {}",
              "float[0, 36, 1, 1] {}"});
}

TEST_CASE("Dense and depthwise layers on a device have one to three axes", "[vulkan]") {
  Model(13, R"(g (float[b, 5, n] line, float[b, 5, h, w] image, float[b, 4, f, h, w] film,
                  float[9, 5, 4] taps, float[5, 1, 4] each, float[10, 5, 1, 1] expand,
                  float[20, 1, 3, 5] twice, float[20] bias, float[18, 4, 2, 3, 2] cube,
                  float[4, 1, 3, 2, 3] cubes)
               => (float[] a, float[] c, float[] d, float[] e, float[] i) {
                 a = Conv<strides = [2], pads = [2, 0]>(line, taps)
                 c = Conv<group = 5, pads = [6, 0], dilations = [2]>(line, each)
                 expanded = Conv(image, expand)
                 filtered = Conv<group = 10, pads = [1, 2, 1, 2], strides = [1, 2]>(expanded, twice, bias)
                 d = Sigmoid(filtered)
                 e = Conv<pads = [2, 1, 0, 0, 1, 1], dilations = [2, 1, 1]>(film, cube)
                 i = Conv<group = 4, pads = [1, 1, 1, 1, 0, 1], strides = [2, 1, 1]>(film, cubes)
               })")
      .with_weights({"taps = float[9, 5, 4]", "each = float[5, 1, 4]",
                     "expand = float[10, 5, 1, 1]", "twice = float[20, 1, 3, 5]",
                     "bias = float[20]", "cube = float[18, 4, 2, 3, 2]",
                     "cubes = float[4, 1, 3, 2, 3]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("shaders::depthwise_conv_sigmoid")
      .given({"float[1, 5, 2]", "float[1, 5, 1, 1]", "float[1, 4, 1, 1, 1]"})
      .matches_reference()
      .given({"float[2, 5, 301]", "float[2, 5, 7, 13]", "float[2, 4, 5, 7, 13]"})
      .matches_reference()
      .given({"float[1, 5, 1]", "float[1, 5, 1, 1]", "float[1, 4, 1, 1, 1]"})
      .fails("exceeds its padded input");
}

TEST_CASE("On a device, a NaN reaches only the windows and the group that hold it", "[vulkan]") {
  Model(13, R"(g (float[1, 4, n] x, float[2, 2, 2] w) => (float[] y) {
                 y = Conv<group = 2, pads = [1, 0]>(x, w)
               })")
      .with_weights({"w = float[2, 2, 2] {1, 2, 3, 4, 1, 1, 1, 1}"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[1, 4, 5] {1, nan, 1, 1, 1, 0, 0, 0, 1, 0, 1, 1, 1, 1, inf, 0, 1, 0, 0, 0}"})
      .gives_exactly({"float[1, 2, 5] {2, nan, nan, 7, 6, 1, 3, 3, 2, inf}"});
}
