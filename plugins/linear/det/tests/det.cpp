#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Det pivots, and handles singular and empty matrices") {
  Model(22, "g (float[b, n, m] x) => (float[] y) { y = Det(x) }")
      .infers({"float[b]"})
      .given({"float[3, 2, 2] {0, 1, 2, 3,  1, 2, 2, 4,  0, 1, 0, 5}"})
      .gives({"float[3] {-2, 0, 0}"})
      .given({"float[2, 0, 0] {}"})
      .gives({"float[2] {1, 1}"})
      .given({"float[0, 3, 3] {}"})
      .gives({"float[0] {}"})
      .given({"float[5, 9, 9]"})
      .matches_reference()
      .given({"float[1, 2, 3]"})
      .fails("square");
}

TEST_CASE("Det gives a scalar for one matrix, in its own type") {
  Model(22,
        "g (double[2, 2] a, float16[2, 2] b) => (double y, float16 z) { y = Det(a) z = Det(b) }")
      .given({"double[2, 2] {1, 2, 3, 4}", "float16[2, 2] {2, 0, 1, 3}"})
      .gives({"double {-2}", "float16 {6}"});
}

TEST_CASE("Det refuses what is no square matrix") {
  Model(11, "g (float[2, 3] x) => (float y) { y = Det(x) }").refused("rows and columns");
  Model(11, "g (float[2] x) => (float y) { y = Det(x) }").refused("rank 2 or more");
}

TEST_CASE("Inverse inverts each matrix, and swaps rows where it must") {
  Model(17, "g (float[n, k, k] x) => (float[] y) { y = com.microsoft.Inverse(x) }")
      .given({"float[2, 3, 3] {0, 2, 1, 1, 0, 3, 4, 1, 0, 5, 1, 1, 1, 6, 2, 0, 1, 7}"})
      .matches_reference()
      .given({"float[1, 1, 1] {4}"})
      .gives({"float[1, 1, 1] {0.25}"});
}
