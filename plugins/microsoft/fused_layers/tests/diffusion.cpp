// ONNX Runtime runs these ops only on GPUs. The expected values are PyTorch's, for their formulas.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("GroupNorm takes either layout, and may end in a SiLU") {
  Model(17, R"(g (float[n, h, w, 4] x, float[4] gain, float[4] shift) => (float[] y, float[] z) {
                 y = com.microsoft.GroupNorm<groups = 2, epsilon = 0.01, activation = 1>(x, gain, shift)
                 first = Transpose<perm = [0, 3, 1, 2]>(x)
                 z = com.microsoft.GroupNorm<groups = 2, epsilon = 0.01, activation = 0,
                     channels_last = 0>(first, gain, shift)
               })")
      .given({"float[1, 1, 3, 4] {1.5, 1, -2, -1, -2, -1, -1.5, -0.25, -2, 1.75, 0, -2}",
              "float[4] {-0.75, -1.25, 0, 0.25}", "float[4] {1.25, 1, -2, 0}"})
      .gives({R"(float[1, 1, 3, 4] {0.301103, 0.0629018, -0.238406, 0.0200765, 1.90512, 1.42184,
                 -0.238406, 0.156698, 1.90512, -0.180423, -0.238406, -0.118947})",
              R"(float[1, 4, 1, 3] {0.486259, 2.13124, 2.13124, 0.11876, 1.68541, -0.468733, -2,
                 -2, -2, 0.0393778, 0.275645, -0.275645})"});
}

TEST_CASE("SkipGroupNorm adds an image or a row, and a bias, first") {
  Model(17, R"(g (float[n, h, w, 4] x, float[4] gain, float[4] shift, float[n, h, w, 4] skip,
                  float[4] bias, float[n, 4] row) => (float[] y, float[] sum, float[] z) {
                 y, sum = com.microsoft.SkipGroupNorm<groups = 2, epsilon = 0.01, activation = 0>
                     (x, gain, shift, skip, bias)
                 z = com.microsoft.SkipGroupNorm<groups = 2, epsilon = 0.01, activation = 1>
                     (x, gain, shift, row)
               })")
      .given({"float[1, 1, 3, 4] {1.5, 1, -2, -1, -2, -1, -1.5, -0.25, -2, 1.75, 0, -2}",
              "float[4] {-0.75, -1.25, 0, 0.25}", "float[4] {1.25, 1, -2, 0}",
              R"(float[1, 1, 3, 4] {2, -0.5, 1.75, 2, -0.25, 1.75, -0.25, -2, 1.5, 0, -0.75,
                 0.75})",
              "float[4] {1, 1.75, -1.25, -1}", "float[1, 4] {0, -1.5, -1, 1.75}"})
      .gives({R"(float[1, 1, 3, 4] {0.263727, 0.835621, -2, 0.465074, 2.53216, 0.671242, -2,
                 -0.290671, 1.84176, 0.0137269, -2, -0.0581343})",
              R"(float[1, 1, 3, 4] {4.5, 2.25, -1.5, 0, -1.25, 2.5, -3, -3.25, 0.5, 3.5, -2,
                 -2.25})",
              R"(float[1, 1, 3, 4] {0.00242836, 0.445097, -0.238406, 0.128791, 1.58762, 2.22229,
                 -0.238406, 0.202984, 1.58762, 0.00856354, -0.238406, 0.0399843})"});
}

TEST_CASE("BiasSplitGelu gates its first half, and BiasAdd adds three operands") {
  Model(17, R"(g (float[n, t, 4] x, float[4] bias) => (float[] y, float[] z) {
                 y = com.microsoft.BiasSplitGelu(x, bias)
                 squares = Mul(x, x)
                 z = com.microsoft.BiasAdd(x, bias, squares)
               })")
      .given({"float[1, 3, 4] {-0.75, -0.5, 2, 1, -1.75, -2, 1.25, -0.5, -2, 0.25, 0.25, -1.75}",
              "float[4] {1, 1.75, -1.25, -1}"})
      .gives({"float[1, 3, 2] {0.145007, 0, -0, 0.0250527, 0.158655, -0.0163887}",
              R"(float[1, 3, 4] {0.8125, 1.5, 4.75, 1, 2.3125, 3.75, 1.5625, -1.25, 3, 2.0625,
                 -0.9375, 0.3125})"});
}

TEST_CASE("NhwcConv has the channels of its image and of its weights last") {
  Model(17, R"(g (float[n, h, w, 2] x, float[2, 1, 2, 2] k, float[2] b) => (float[] y) {
                 y = com.microsoft.NhwcConv<pads = [0, 1, 0, 1], strides = [1, 2]>(x, k, b)
               })")
      .with_weights({"k = float[2, 1, 2, 2] {-0.5, 0.75, -2, -1.75, -0.75, 1, 1.5, 1.5}",
                     "b = float[2] {0.5, -2}"})
      .omits("transpose(")
      .given({R"(float[1, 2, 3, 2] {1, 0.5, 0.75, 0, -0.5, -0.75, 0.25, 1.5, 1, -0.5, -1.5,
                 -0.75})"})
      .gives({"float[1, 2, 2, 2] {-2.375, 0.25, 2.4375, -4.4375, -2.625, 0.625, 3.9375, -6.625}"});
}
