#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("It continues from its state, for many positions or for one") {
  Model(27, R"(g (float[n, c, t] x, float[5, 1, 4] w, float[5] b, float[n, c, 3] past)
               => (float[] y, float[] present) {
                 y, present = CausalConvWithState<activation = "silu">(x, w, b, past)
               })")
      .with_weights({"w = float[5, 1, 4]", "b = float[5]"})
      .also_without_rewrites()
      .given({"float[2, 5, 9]", "float[2, 5, 3]"})
      .matches_reference()
      .given({"float[1, 5, 1]", "float[1, 5, 3]"})
      .matches_reference();
}

TEST_CASE("The state must be one shorter than the kernel") {
  Model(27, R"(g (float[1, 2, 5] x, float[2, 1, 3] w, float[1, 2, p] past) => (float[] y) {
                 y, present = CausalConvWithState(x, w, "", past)
               })")
      .given({"float[1, 2, 5]", "float[2, 1, 3]", "float[1, 2, 4]"})
      .fails("the state is [1, 2, 4], but must be [1, 2, 2]");
}

TEST_CASE("The channels and the kernel's size may be known only at run time") {
  Model(27, R"(g (float[n, c, t] x, float[c, 1, k] w, float[c] b) => (float[] y, float[] present) {
                 y, present = CausalConvWithState(x, w, b)
               })")
      .given({"float[2, 3, 2]", "float[3, 1, 4]", "float[3]"})
      .matches_reference()
      .given({"float[1, 1, 2] {1, 2}", "float[1, 1, 1] {3}", "float[1] {1}"})
      .gives({"float[1, 1, 2] {4, 7}", "float[1, 1, 0] {}"})
      .given({"float[0, 1, 2] {}", "float[1, 1, 2]", "float[1]"})
      .gives({"float[0, 1, 2] {}", "float[0, 1, 1] {}"});
}

TEST_CASE("An unknown activation is refused") {
  Model(27, R"(g (float[1, 2, 3] x, float[2, 1, 2] w) => (float[] y, float[] present) {
                 y, present = CausalConvWithState<activation = "relu">(x, w)
               })")
      .refused("relu");
}

TEST_CASE("Microsoft's form gives what ONNX Runtime gives, in either layout") {
  Model(21, R"(g (float[n, 19, t] x, float[19, 1, 4] w, float[19] b, float[n, 19, 3] past,
                  float[n, t, 19] rows, float[n, 6, 19] before)
               => (float[] y, float[] present, float[] z, float[] after) {
                 y, present = com.microsoft.CausalConvWithState<activation = "silu">(x, w, b, past)
                 z, after = com.microsoft.CausalConvWithState<channels_last = 1, dilation = 2>
                     (rows, w, "", before)
               })")
      .with_weights({"w = float[19, 1, 4]", "b = float[19]"})
      .given({"float[2, 19, 37]", "float[2, 19, 3]", "float[2, 37, 19]", "float[2, 6, 19]"})
      .matches_reference()
      .given({"float[1, 19, 1]", "float[1, 19, 3]", "float[1, 1, 19]", "float[1, 6, 19]"})
      .matches_reference();
}

TEST_CASE("Channels that come last may have several axes") {
  Model(21, R"(g (float[n, t, 2, 4] x, float[8, 1, 4] w, float[n, 3, 2, 4] past)
               => (float[] y, float[] present) {
                 y, present = com.microsoft.CausalConvWithState<channels_last = 1>(x, w, "", past)
               })")
      .given({"float[2, 5, 2, 4]", "float[8, 1, 4]", "float[2, 3, 2, 4]"})
      .matches_reference();
}
