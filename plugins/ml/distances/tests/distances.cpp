#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("CDist gives the distance of each point from each other") {
  Model(17, R"(g (float[n, 7] a, float[37, 7] b, double[n, k] c, double[m, k] d)
               => (float[] y, double[] z) {
                 y = com.microsoft.CDist<metric = "sqeuclidean">(a, b)
                 z = com.microsoft.CDist<metric = "euclidean">(c, d)
               })")
      .with_weights({"b = float[37, 7]"})
      .given({"float[11, 7]", "double[11, 3]", "double[5, 3]"})
      .matches_reference()
      .given({"float[1, 7]", "double[1, 1]", "double[1, 1]"})
      .matches_reference();
}

TEST_CASE("Points that are close and far from the origin keep their distance") {
  Model(17, R"(g (float[1, 2] a, float[2, 2] b) => (float[] y) {
                 y = com.microsoft.CDist<metric = "euclidean">(a, b)
               })")
      .given({"float[1, 2] {10000, 20000}", "float[2, 2] {10003, 20004, 10000, 20000}"})
      .gives_exactly({"float[1, 2] {5, 0}"});
}

TEST_CASE("CDist refuses other metrics") {
  Model(17,
        R"(g (float[1, 2] a) => (float[] y) { y = com.microsoft.CDist<metric = "cosine">(a, a) })")
      .refused("cosine");
}
