#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Col2Im adds patches up, for shapes given at run time") {
  Model(18, R"(g (float[n, c, l] x, int64[r] image, int64[r] block) => (float[] y) {
                 y = Col2Im(x, image, block)
               })")
      .given({"float[1, 2, 2] {1, 2, 10, 20}", "int64[1] {3}", "int64[1] {2}"})
      .gives({"float[1, 1, 3] {1, 12, 20}"})
      .given({"float[2, 24, 12]", "int64[3] {3, 4, 4}", "int64[3] {2, 3, 2}"})
      .matches_reference()
      .given({"float[0, 2, 2] {}", "int64[1] {3}", "int64[1] {2}"})
      .gives({"float[0, 1, 3] {}"})
      .given({"float[1, 2, 3]", "int64[1] {3}", "int64[1] {2}"})
      .fails("needs 2 patches")
      .given({"float[1, 2, 3]", "int64[1] {3}", "int64[1] {0}"})
      .fails("positive");
}

TEST_CASE("Col2Im strides, dilates and pads") {
  Model(18, R"(g (float[n, 12, 15] x) => (float[] y)
                 <int64[2] image = {6, 7}, int64[2] block = {2, 3}> {
                 y = Col2Im<strides = [2, 1], dilations = [1, 2], pads = [1, 0, 0, 2]>(x, image, block)
               })")
      .infers({"float[n, 2, 6, 7]"})
      .given({"float[2, 12, 15]"})
      .matches_reference();
}

TEST_CASE("DeformConv has groups, offset groups, a mask and a bias") {
  Model(19, R"(g (float[n, 6, h, w] x, float[4, 3, 2, 3] f, float[n, 36, a, b] moves, float[4] bias,
                  float[n, 18, a, b] mask) => (float[] full, float[] plain) {
                 full = DeformConv<group = 2, offset_group = 3, strides = [2, 1], dilations = [1, 2],
                                   pads = [1, 1, 1, 1]>(x, f, moves, bias, mask)
                 plain = DeformConv<group = 2, offset_group = 3, strides = [2, 1], dilations = [1, 2],
                                    pads = [1, 1, 1, 1]>(x, f, moves)
               })")
      .infers({"float[n, 4, a, b]", "float[n, 4, a, b]"})
      .given({"float[2, 6, 5, 6]", "float[4, 3, 2, 3]", "float[2, 36, 3, 4] in [-3, 3]", "float[4]",
              "float[2, 18, 3, 4]"})
      .matches_reference()
      .given({"float[1, 6, 5, 6]", "float[4, 3, 2, 3]", "float[1, 36, 3, 3]", "float[4]",
              "float[1, 18, 3, 3]"})
      .fails("needs offsets of [1, 36, 3, 4]");
}

TEST_CASE("DeformConv works along one axis") {
  Model(22, R"(g (double[1, 1, 3] x, double[1, 1, 1] f, double[1, 1, 3] moves) => (double[] y) {
                 y = DeformConv(x, f, moves)
               })")
      .given(
          {"double[1, 1, 3] {1, 2, 4}", "double[1, 1, 1] {10}", "double[1, 1, 3] {0.5, inf, 0.75}"})
      .gives({"double[1, 1, 3] {15, 0, 10}"});
  Model(22, R"(g (float[1, 1, 3] x, float[1, 1, 1] f, float[1, 1, 3] moves) => (float[] y) {
                 y = DeformConv<strides = [1, 1]>(x, f, moves)
               })")
      .refused("there must be 1");
}

TEST_CASE("Col2Im refuses a window that cannot slide") {
  const auto with = [](const std::string& attribute) {
    return Model(18, "g (float[1, 4, 4] x, int64[2] size) => (float[] y) { y = Col2Im<" +
                         attribute + ">(x, size, size) }");
  };
  with("strides = [0, 1]").refused("from 1 to");
  with("pads = [9223372036854775807, 0, 0, 0]").refused("from 0 to");
}
