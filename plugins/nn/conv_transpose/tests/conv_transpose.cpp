#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("ConvTranspose takes weights of any rank at run time") {
  Model(22, R"(g (float[] x, float[] w, float[] b) => (float[] y) {
                 y = ConvTranspose<group = 2>(x, w, b)
               })")
      .given({"float[1, 2, 2] {1, 2, 3, 4}", "float[2, 1, 2] {1, 10, 1, -1}", "float[2] {0, 5}"})
      .gives({"float[1, 2, 3] {1, 12, 20, 8, 6, 1}"})
      .given({"float[2, 6, 7, 9]", "float[6, 5, 2, 3]", "float[10]"})
      .matches_reference()
      .given({"float[1, 2, 3, 4, 2]", "float[2, 2, 3, 2, 3]", "float[4]"})
      .matches_reference()
      .given({"float[0, 2, 3] {}", "float[2, 1, 2]", "float[2]"})
      .gives({"float[0, 2, 4] {}"})
      .given({"float[1, 4, 3]", "float[2, 1, 2]", "float[2]"})
      .fails("cannot convolve")
      .given({"float[1, 2, 3]", "float[2, 1, 2]", "float[3]"})
      .fails("a bias of shape");
}

TEST_CASE("ConvTranspose pads automatically, in every float type") {
  Model(11, R"(g (double[1, 1, n] d, double[1, 1, 3] v, float16[1, 1, n] h, float16[1, 1, 3] w)
               => (double[] upper, float16[] lower) {
                 upper = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2]>(d, v)
                 lower = ConvTranspose<auto_pad = "SAME_LOWER", strides = [2]>(h, w)
               })")
      .infers({"double[1, 1, 2 * n]", "float16[1, 1, 2 * n]"})
      .given({"double[1, 1, 2] {1, 10}", "double[1, 1, 3] {1, 2, 3}", "float16[1, 1, 2] {1, 10}",
              "float16[1, 1, 3] {1, 2, 3}"})
      .gives_exactly({"double[1, 1, 4] {1, 2, 13, 20}", "float16[1, 1, 4] {2, 13, 20, 30}"});
}

TEST_CASE("ConvTranspose with constant weights is a channels-last layer") {
  Model(15, R"(g (float[b, 9, h, w] x, float[b, 9, n] line, float[9, 20, 2, 2] u,
                  float[9, 3, 4, 3] v, float[9, 32, 2, 3] apart, float[9, 17, 5] taps,
                  float[20] s, float[20] t)
               => (float[] a, float[] c, float[] d, float[] e, float[] f) {
                 doubled = ConvTranspose<strides = [2, 2]>(x, u, s)
                 normal = BatchNormalization(doubled, s, t, s, t)
                 a = Relu(normal)
                 overlapping = ConvTranspose<strides = [2, 3], pads = [1, 0, 2, 1],
                                             dilations = [1, 2], output_padding = [1, 2]>(x, v)
                 c = Tanh(overlapping)
                 d = ConvTranspose<strides = [3, 3]>(x, apart)
                 e = ConvTranspose<strides = [2], pads = [2, 1]>(line, taps)
                 tiled = ConvTranspose<strides = [2, 3]>(x, apart)
                 f = Sigmoid(tiled)
               })")
      .with_weights({"u = float[9, 20, 2, 2]", "v = float[9, 3, 4, 3]",
                     "apart = float[9, 32, 2, 3]", "taps = float[9, 17, 5]", "s = float[20]",
                     "t = float[20] in [1, 2]"})
      .also_without_rewrites()
      .emits(".clamp =")
      .emits(".activation =")
      .omits("conv_transpose(ctx")
      .omits("elementwise(")
      .given({"float[1, 9, 1, 1]", "float[1, 9, 1]"})
      .matches_reference()
      .given({"float[2, 9, 40, 13]", "float[2, 9, 250]"})
      .matches_reference();
}

TEST_CASE("ConvTranspose derives its pads from output_shape") {
  Model(11, R"(g (float[1, 2, 3, 3] x, float[2, 2, 3, 3] w) => (float[] y, float[] z) {
                 y = ConvTranspose<strides = [3, 2], output_shape = [10, 6]>(x, w)
                 z = ConvTranspose<group = 2>(x, w)
               })")
      .with_weights({"w = float[2, 2, 3, 3]"})
      .also_without_rewrites()
      .infers({"float[1, 2, 10, 6]", "float[1, 4, 5, 5]"})
      .given({"float[1, 2, 3, 3]"})
      .matches_reference();
}

TEST_CASE("ConvTranspose is a layer in groups too, and for any number of outputs") {
  Model(15, R"(g (float[b, 20, h, w] x, float[b, 20, n] line, float[20, 1, 4, 4] each,
                  float[20, 5, 3, 2] four, float[20, 16, 5] two, float[20, 24, 2, 2] abutting,
                  float[20, 1, 2, 2] single, float[20] s, float[20] t, float[24, 1, 1] slopes)
               => (float[] a, float[] c, float[] d, float[] e, float[] f) {
                 up = ConvTranspose<group = 20, strides = [2, 2], pads = [1, 1, 1, 1]>(x, each, s)
                 a = BatchNormalization(up, s, s, s, t)
                 grouped = ConvTranspose<group = 4, strides = [2, 3], dilations = [1, 2]>(x, four, s)
                 c = BatchNormalization(grouped, s, s, s, t)
                 d = ConvTranspose<group = 2, strides = [3], pads = [2, 1], output_padding = [1]>(line, two)
                 doubled = ConvTranspose<strides = [2, 2]>(x, abutting)
                 e = PRelu(doubled, slopes)
                 map = ConvTranspose<strides = [2, 2]>(x, single)
                 f = Sigmoid(map)
               })")
      .with_weights({"each = float[20, 1, 4, 4]", "four = float[20, 5, 3, 2]",
                     "two = float[20, 16, 5]", "abutting = float[20, 24, 2, 2]",
                     "single = float[20, 1, 2, 2]", "s = float[20]", "t = float[20] in [1, 2]",
                     "slopes = float[24, 1, 1]"})
      .also_without_rewrites()
      .omits("conv_transpose(ctx")
      .omits("leaky_relu(ctx")
      .given({"float[2, 20, 41, 13]", "float[2, 20, 300]"})
      .matches_reference()
      .given({"float[1, 20, 1, 1]", "float[1, 20, 1]"})
      .matches_reference();
}

TEST_CASE("ConvTranspose refuses what does not fit") {
  const auto model = [](const std::string& attributes) {
    return Model(11, "g (float[1, 3, 2] x, float[3, 1, 2] w) => (float[] y) { y = ConvTranspose<" +
                         attributes + ">(x, w) }");
  };
  model("group = 2").refused("do not divide");
  model("pads = [2, 2]").refused("exceed the result");
  model("output_padding = [1, 1]").refused("output_padding");
}

TEST_CASE("ConvTranspose refuses an output_padding that would overflow") {
  Model(17, R"(g (float[1, 1, n] x) => (float[] y) {
                 y = ConvTranspose<output_padding = [9223372036854775807]>(x, x) })")
      .refused("output_padding");
}
