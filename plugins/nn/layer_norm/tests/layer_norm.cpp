#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("LayerNormalization gives its result and its statistics") {
  Model(17, R"(g (float[a, b, c] x, float[c] s, float[c] t, float[b, c] u)
                   => (float[] y, float[] z, float[] mean, float[] factor) {
                 y = LayerNormalization(x, s, t)
                 z, mean, factor = LayerNormalization<axis = 1, epsilon = 0.25>(x, u)
               })")
      .infers({"float[a, b, c]", "float[a, b, c]", "float[a, 1, 1]", "float[a, 1, 1]"})
      .given({"float[2, 3, 5]", "float[5]", "float[5]", "float[3, 5]"})
      .matches_reference()
      .given({"float[3, 11, 403]", "float[403]", "float[403]", "float[11, 403]"})
      .matches_reference();
}

TEST_CASE("LayerNormalization broadcasts its scale, and is exact far from zero") {
  Model(17, R"(g (float[a, b] x, float[c, d] s, float[1] t) => (float[] y) {
                 y = LayerNormalization<epsilon = 0.0>(x, s, t)
               })")
      .given({"float[2, 2] {100001, 100003, 7, 1}", "float[2, 1] {2, 3}", "float[1] {10}"})
      .gives({"float[2, 2] {8, 12, 13, 7}"})
      .given({"float[0, 2]", "float[1, 2]", "float[1]"})
      .gives({"float[0, 2] {}"})
      .given({"float[2, 2]", "float[1, 3]", "float[1]"})
      .fails("broadcast");
}

TEST_CASE("Normalizations keep each type of float") {
  Model(23, R"(g (double[a, b] x, double[b] s, float16[a, b] h, float16[b] t)
                   => (double[] p, float[] mean, float16[] q, float16[] r) {
                 p, mean = LayerNormalization<epsilon = 0.0>(x, s)
                 q = LayerNormalization<epsilon = 0.0>(h, t, t)
                 r = RMSNormalization<epsilon = 0.0>(h, t)
               })")
      .given({"double[1, 2] {1, 5}", "double[2] {1, 2}", "float16[1, 2] {-1, 7}",
              "float16[2] {5, 10}"})
      .gives({"double[1, 2] {-1, 2}", "float[1, 1] {3}", "float16[1, 2] {0, 20}",
              "float16[1, 2] {-1, 14}"});
}

TEST_CASE("RMSNormalization works over one axis or several") {
  Model(23, R"(g (float[a, b, c] x, float[c] s, float[b, c] u) => (float[] y, float[] z) {
                 y = RMSNormalization(x, s)
                 z = RMSNormalization<axis = -2, epsilon = 0.5>(x, u)
               })")
      .given({"float[2, 9, 37]", "float[37]", "float[9, 37]"})
      .matches_reference();
}

TEST_CASE("LayerNormalization refuses operands that do not fit") {
  Model(17, "g (float[2, 3] x, float[4] s) => (float[] y) { y = LayerNormalization(x, s) }")
      .refused("broadcast");
  Model(17, "g (float[3] x) => (float[] y) { y = LayerNormalization<axis = 1>(x, x) }")
      .refused("axis");
}

TEST_CASE("An absurd axis of an input of unknown rank is left for the kernel to refuse") {
  Model(17, R"(g (float[] x, float[2] s) => (float[] y) {
                 y = LayerNormalization<axis = 9223372036854775807>(x, s)
               })")
      .given({"float[2]", "float[2]"})
      .fails("axis");
}

TEST_CASE("LayerNormalization checks its operands before the opset that brought it") {
  Model(13, "g (int32[2] x) => (int32[] y) { y = LayerNormalization(x, x) }")
      .refused("not of floats");
  Model(13, "g (float[2] x) => (float[] y) { y = LayerNormalization(x) }").refused("is missing");
}

TEST_CASE("16-bit floats are widened a few rows at a time") {
  Model(23, R"(g (float16[m, n] x, float16[n] scale) => (float16[] y, float16[] z) {
                 y = LayerNormalization(x, scale, scale)
                 z = RMSNormalization(x, scale)
               })")
      .emits("layer_norm(ctx, x,")
      .given({"float16[19, 37]", "float16[37]"})
      .matches_reference()
      .given({"float16[3, 5000]", "float16[5000]"})
      .matches_reference();
}
