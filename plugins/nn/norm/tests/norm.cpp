#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("BatchNormalization takes statistics that arrive at run time, at any rank") {
  Model(15, R"(g (float[n, c, h, w] x, float[m, c] rows, float[c] s, float[c] t, float[c] v)
               => (float[] y, float[] z) {
                 y = BatchNormalization<epsilon = 0.1>(x, s, t, s, v)
                 z = BatchNormalization(rows, s, t, t, v)
               })")
      .given(
          {"float[2, 19, 5, 7]", "float[3, 19]", "float[19]", "float[19]", "float[19] in [1, 2]"})
      .matches_reference()
      .given({"float[0, 1, 2, 2] {}", "float[1, 1] {3}", "float[1] {2}", "float[1] {1}",
              "float[1] {4}"})
      .gives({"float[0, 1, 2, 2] {}", "float[1, 1] {3}"});
}

TEST_CASE("BatchNormalization with constant statistics becomes a scale and a shift") {
  Model(15,
        R"(g (float[n, 5, h, w] x, float[5] s, float[5] t, float[5] m, float[5] v) => (float[] y) {
                 y = BatchNormalization<epsilon = 0.5>(x, s, t, m, v)
               })")
      .with_weights({"s = float[5]", "t = float[5]", "m = float[5]", "v = float[5] in [0, 2]"})
      .also_without_rewrites()
      .omits("batch_norm(")
      .given({"float[2, 5, 3, 4]"})
      .matches_reference();
}

TEST_CASE("BatchNormalization in training uses the batch, even with constant statistics") {
  Model(15, R"(g (float[n, 3, w] x, float[3] s, float[3] t, float[3] m, float[3] v)
               => (float[] y, float[] mean, float[] variance) {
                 y, mean, variance = BatchNormalization<training_mode = 1, momentum = 0.6>(x, s, t, m, v)
               })")
      .with_weights({"s = float[3]", "t = float[3]", "m = float[3]", "v = float[3] in [1, 2]"})
      .emits("batch_norm_training(")
      .given({"float[4, 3, 21]"})
      .matches_reference();
}

TEST_CASE("The old BatchNormalization may have statistics for each element") {
  Model(7, R"(g (double[1, 2, 2] x, double[2, 2] s, double[2, 2] v) => (double[] y) {
                y = BatchNormalization<spatial = 0, epsilon = 0.0>(x, s, s, v, v)
              })")
      .given({"double[1, 2, 2] {3, 6, 12, 0}", "double[2, 2] {1, 2, 3, 4}",
              "double[2, 2] {1, 4, 9, 16}"})
      .gives({"double[1, 2, 2] {3, 4, 6, -12}"});
}

TEST_CASE("Instances and groups are normalized in either layout") {
  Model model(21, R"(g (float[n, h, w, 24] last, float[24] s, float[24] t)
                     => (float[] instances, float[] groups) {
                       x = Transpose<perm = [0, 3, 1, 2]>(last)
                       instances = InstanceNormalization<epsilon = 0.01>(x, s, t)
                       groups = GroupNormalization<num_groups = 4>(x, s, t)
                     })");
  model.also_without_rewrites().emits(".channels_last = true");
  for (const char* x :
       {"float[2, 1, 1, 24]", "float[2, 3, 7, 24]", "float[1, 70, 61, 24] in [1, 4]"}) {
    model.given({x, "float[24]", "float[24]"}).matches_reference();
  }
}

TEST_CASE("A large mean does not swamp the variance") {
  Model(18, R"(g (float[1, c, 2] x, float[1] s, float[1] t) => (float[] y) {
                 y = GroupNormalization<num_groups = 1, epsilon = 0.0>(x, s, t)
               })")
      .given({"float[1, 2, 2] {100001, 99999, 99999, 100001}", "float[1] {2}", "float[1] {1}"})
      .gives({"float[1, 2, 2] {3, -1, -1, 3}"})
      .given({"float[1, 0, 2] {}", "float[1] {2}", "float[1] {1}"})
      .gives({"float[1, 0, 2] {}"});
}

TEST_CASE("The normalizations without weights match the reference") {
  Model model(
      13,
      R"(g (float[n, ch, h, w] x) => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
                       a = LpNormalization(x)
                       b = LpNormalization<axis = 1, p = 1>(x)
                       c = MeanVarianceNormalization(x)
                       d = MeanVarianceNormalization<axes = [1, 3]>(x)
                       e = LRN<size = 3, alpha = 0.9>(x)
                       f = LRN<size = 5, alpha = 2.0, beta = 0.4, bias = 2.0>(x)
                     })");
  model.given({"float[2, 7, 3, 19]"}).matches_reference();
  model.given({"float[3, 2, 2, 3]"}).matches_reference();
}

TEST_CASE("A zero norm gives zeros, and an even LRN reaches further forwards") {
  Model(13, R"(g (double[2, 2] x, float16[1, 3] z) => (double[] a, float16[] b) {
                 a = LpNormalization(x)
                 b = LRN<size = 2, alpha = 2.0, beta = 0.5, bias = 0.0>(z)
               })")
      .given({"double[2, 2] {0, 0, 3, -4}", "float16[1, 3] {3, 4, 3}"})
      .gives({"double[2, 2] {0, 0, 0.6, -0.8}", "float16[1, 3] {0.6, 0.8, 1}"});
}

TEST_CASE("Normalizations refuse parameters that do not fit") {
  Model(15,
        "g (float[1, 3] x, float[2] s) => (float[] y) { y = BatchNormalization(x, s, s, s, s) }")
      .refused("the channels");
  Model(21, R"(g (float[1, 3, 2] x, float[3] s) => (float[] y) {
                 y = GroupNormalization<num_groups = 2>(x, s, s)
               })")
      .refused("do not divide");
  Model(13, "g (float[2] x) => (float[] y) { y = LpNormalization<p = 3>(x) }").refused("1 or 2");
  Model(13,
        "g (float[1, c, 2] x, float[2] s) => (float[] y) { y = InstanceNormalization(x, s, s) }")
      .given({"float[1, 3, 2]", "float[2]"})
      .fails("needs 3 elements");
}

TEST_CASE("A Transpose that is not from channels last stays before a normalization") {
  Model(13, R"(g (float[n, w, h, 4] t, float[4] s, float[4] b) => (float[] y) {
                 x = Transpose<perm = [3, 0, 1, 2]>(t)
                 y = InstanceNormalization(x, s, b)
               })")
      .omits(".channels_last")
      .given({"float[4, 3, 5, 4]", "float[4]", "float[4]"})
      .matches_reference();
}
