#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("ConvTranspose on a device has phases with many taps, with one, and with none",
          "[vulkan]") {
  Model(15, R"(g (float[b, 20, h, w] x, float[b, 20, n] line, float[20, 24, 2, 2] abutting,
                  float[24, 1, 1] slopes, float[20, 19, 3, 4] dense, float[20, 5, 3, 2] four,
                  float[20] bias, float[20, 1, 4, 3] each, float[20, 16, 5] two)
               => (float[] a, float[] c, float[] d, float[] e, float[] f) {
                 doubled = ConvTranspose<strides = [2, 2]>(x, abutting)
                 a = PRelu(doubled, slopes)
                 c = ConvTranspose<strides = [2, 1], pads = [1, 2, 1, 0], output_padding = [1, 0]>(x, dense)
                 d = ConvTranspose<group = 4, strides = [4, 3], dilations = [6, 2]>(x, four, bias)
                 up = ConvTranspose<group = 20, strides = [2, 3], pads = [1, 1, 1, 0], dilations = [1, 2]>(x, each, bias)
                 e = Sigmoid(up)
                 f = ConvTranspose<group = 2, strides = [3], pads = [2, 1]>(line, two)
               })")
      .with_weights({"abutting = float[20, 24, 2, 2]", "slopes = float[24, 1, 1]",
                     "dense = float[20, 19, 3, 4]", "four = float[20, 5, 3, 2]", "bias = float[20]",
                     "each = float[20, 1, 4, 3]", "two = float[20, 16, 5]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("shaders::depthwise_conv_transpose_sigmoid")
      .given({"float[2, 20, 11, 13]", "float[2, 20, 150]"})
      .matches_reference()
      .given({"float[1, 20, 1, 1]", "float[1, 20, 1]"})
      .matches_reference()
      .given({"float[0, 20, 1, 1] {}", "float[0, 20, 1] {}"})
      .gives({"float[0, 24, 2, 2] {}", "float[0, 19, 2, 2] {}", "float[0, 20, 13, 3] {}",
              "float[0, 20, 2, 4] {}", "float[0, 32, 2] {}"});
}
