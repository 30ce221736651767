#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("GroupedMatMul multiplies each row by the matrices that it names") {
  Model(29,
        R"(g (float[n, 37] x, int64[n, 2] i, float[5, 37, 21] w, float[5, 21] b, float[5, 40, 37] t)
                   => (float[] y, float[] z) {
                 y = GroupedMatMul(x, w, i, b)
                 z = GroupedMatMul<transB = 1>(x, t, i)
               })")
      .with_weights({"w = float[5, 37, 21]", "b = float[5, 21]", "t = float[5, 40, 37]"})
      .also_without_rewrites()
      .emits("grouped_linear(")
      .given({"float[1, 37]", "int64[1, 2] {4, 4}"})
      .matches_reference()
      .given({"float[70, 37]", "int64[70, 2] in [0, 4]"})
      .matches_reference()
      .given({"float[0, 37] {}", "int64[0, 2] {}"})
      .gives({"float[0, 2, 21] {}", "float[0, 2, 40] {}"})
      .given({"float[1, 37]", "int64[1, 2] {0, 5}"})
      .fails("5");
}

TEST_CASE("GroupedMatMul takes weights of any float type at run time") {
  Model(29, R"(g (double[n, k] x, double[e, k, m] w, int64[n, 1] i, float16[n, k] h,
                  float16[e, k, m] v) => (double[] y, float16[] z) {
                 y = GroupedMatMul(x, w, i)
                 z = GroupedMatMul(h, v, i)
               })")
      .given({"double[6, 5]", "double[3, 5, 4]", "int64[6, 1] in [0, 2]", "float16[6, 5]",
              "float16[3, 5, 4]"})
      .matches_reference();
}
