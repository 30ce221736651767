#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Expand broadcasts both ways, to a shape of any length") {
  Model(13, "g (float[n, 1] x, int64[rank] shape) => (float[] y) { y = Expand(x, shape) }")
      .infers({"float[...]"})
      .given({"float[2, 1] {1, 2}", "int64[1] {2}"})
      .gives({"float[2, 2] {1, 1, 2, 2}"})
      .given({"float[2, 1] {1, 2}", "int64[3] {2, 1, 1}"})
      .gives({"float[2, 2, 1] {1, 2, 1, 2}"})
      .given({"float[2, 1] {1, 2}", "int64[0] {}"})
      .gives({"float[2, 1] {1, 2}"})
      .given({"float[1, 1] {1}", "int64[2] {0, 3}"})
      .gives({"float[0, 3] {}"})
      .given({"float[2, 1]", "int64[2] {3, 1}"})
      .fails("cannot broadcast")
      .given({"float[2, 1]", "int64[1] {-1}"})
      .fails("negative");
}

TEST_CASE("Expand keeps every bit of a scalar, given or constant") {
  Model(13, R"(g (double d, int64 i, uint8 u, bool b, string s, int64[1] n)
                 => (double[] D, int64[] I, uint8[] U, bool[] B, string[] S, double[] E, int64[] J)
               <double e = {0.30000000000000004}, int64 j = {-9007199254740993}> {
                 D = Expand(d, n)
                 I = Expand(i, n)
                 U = Expand(u, n)
                 B = Expand(b, n)
                 S = Expand(s, n)
                 E = Expand(e, n)
                 J = Expand(j, n)
               })")
      .given({"double {0.1}", "int64 {9223372036854775807}", "uint8 {255}", "bool {1}",
              R"(string {"a"})", "int64[1] {2}"})
      .gives_exactly({"double[2] {0.1, 0.1}", "int64[2] {9223372036854775807, 9223372036854775807}",
                      "uint8[2] {255, 255}", "bool[2] {1, 1}", R"(string[2] {"a", "a"})",
                      "double[2] {0.30000000000000004, 0.30000000000000004}",
                      "int64[2] {-9007199254740993, -9007199254740993}"});
}

TEST_CASE("Expand sees through the way PyTorch spells a -1") {
  Model(17, R"(g (float[1, 1, 3] token, float[b, n] x) => (float[] y)
               <int64[1] keep = {-1}, int64[3] ones = {1, 1, 1}> {
                 dims = Shape(x)
                 wanted = Concat<axis = 0>(dims, keep)
                 kept = Equal(wanted, keep)
                 shape = Where(kept, ones, wanted)
                 y = Expand(token, shape)
               })")
      .infers({"float[b, n, 3]"})
      .emits("{b, n, 1}")
      .given({"float[1, 1, 3]", "float[2, 5]"})
      .matches_reference();
}

TEST_CASE("Expand folds, and vanishes if it changes nothing") {
  Model(13, R"(g (float[n, 3] x) => (float[] y, int64[] z) <int64[1] s = {3}, int64 c = {7}> {
                 y = Expand(x, s)
                 z = Expand(c, s)
               })")
      .omits("expand(")
      .emits("{7, 7, 7}");
}

TEST_CASE("Expand refuses shapes that cannot broadcast") {
  Model(13, "g (float[2] x) => (float[] y) <int64[1] s = {3}> { y = Expand(x, s) }")
      .refused("cannot broadcast");
}

TEST_CASE("Expand repeats short rows and single elements") {
  Model(13, R"(g (int16[m, n] x, int64[3] shape) => (int16[] y) {
                 y = Expand(x, shape)
               })")
      .given({"int16[1, 3]", "int64[3] {1, 3000, 3}"})
      .matches_reference()
      .given({"int16[3000, 1]", "int64[3] {2, 3000, 3}"})
      .matches_reference()
      .given({"int16[5, 1]", "int64[3] {1, 5, 77}"})
      .matches_reference()
      .given({"int16[1, 1]", "int64[3] {1, 1, 17}"})
      .matches_reference();
}
