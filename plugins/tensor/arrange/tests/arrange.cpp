#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Tile repeats along each axis") {
  Model(13, R"(g (float[a, b] x, int64[2] r) => (float[] y, float[] z) <int64[2] k = {1, 3}> {
                 y = Tile(x, r)
                 z = Tile(x, k)
               })")
      .infers({"float[?, ?]", "float[a, 3 * b]"})
      .given({"float[2, 3]", "int64[2] {3, 2}"})
      .matches_reference()
      .given({"float[2, 1]", "int64[2] {0, 2}"})
      .matches_reference()
      .given({"float[2, 3]", "int64[2] {1, 9223372036854775807}"})
      .fails("cannot repeat");
  Model(1, "g (float[1, 2] x, float n, float axis) => (float[] y) { y = Tile(x, n, axis) }")
      .given({"float[1, 2] {1, 2}", "float {2}", "float {1}"})
      .gives({"float[1, 4] {1, 2, 1, 2}"});
}

TEST_CASE("Trilu keeps a triangle of each matrix") {
  Model(14, R"(g (int64[n, a, b] x, int64 k) => (int64[] upper, int64[] lower) {
                 upper = Trilu(x, k)
                 lower = Trilu<upper = 0>(x, k)
               })")
      .given({"int64[2, 3, 5]", "int64 {1}"})
      .matches_reference()
      .given({"int64[2, 5, 3]", "int64 {-2}"})
      .matches_reference()
      .given({"int64[1, 2, 0] {}", "int64 {0}"})
      .gives({"int64[1, 2, 0] {}", "int64[1, 2, 0] {}"})
      .given({"int64[1, 1, 2] {1, 2}", "int64 {9223372036854775807}"})
      .gives({"int64[1, 1, 2] {0, 0}", "int64[1, 1, 2] {1, 2}"});
  Model(14, "g (float[2] x) => (float[] y) { y = Trilu(x) }").refused("rank 2 or more");
}

TEST_CASE("NonZero lists coordinates") {
  Model(13, "g (float[a, b] x) => (int64[] y) { y = NonZero(x) }")
      .infers({"int64[2, ?]"})
      .given({"float[2, 3] {0, 1, -0.0, nan, 0, 2}"})
      .gives({"int64[2, 3] {0, 1, 1, 1, 0, 2}"})
      .given({"float[1, 1] {0}"})
      .gives({"int64[2, 0] {}"});
}

TEST_CASE("ReverseSequence reverses each sample up to its length") {
  Model(10, R"(g (float[3, 3, n] x, int64[3] lengths) => (float[] y, float[] z) {
                 y = ReverseSequence(x, lengths)
                 z = ReverseSequence<batch_axis = 0, time_axis = 1>(x, lengths)
               })")
      .given({"float[3, 3, 2]", "int64[3] {3, 1, 2}"})
      .matches_reference()
      .given({"float[3, 3, 2]", "int64[3] {4, 1, 2}"})
      .fails("the length 4");
  Model(10, R"(g (float[3, 3] x, int64[3] n) => (float[] y) {
                 y = ReverseSequence<batch_axis = 0>(x, n)
               })")
      .refused("batch and time axes");
}

TEST_CASE("Tile copies its first tile along the outer axes") {
  Model(13, R"(g (float[a, b, c] x, int64[3] repeats) => (float[] y) {
                 y = Tile(x, repeats)
               })")
      .given({"float[3, 40, 3]", "int64[3] {2, 3, 4}"})
      .matches_reference()
      .given({"float[2, 5, 7]", "int64[3] {20, 1, 1}"})
      .matches_reference()
      .given({"float[2, 5, 1]", "int64[3] {3, 1, 40}"})
      .matches_reference()
      .given({"float[2, 5, 1]", "int64[3] {3, 0, 2}"})
      .matches_reference();
}

TEST_CASE("NonZero goes row by row") {
  Model(13, R"(g (int32[a, b, c] x) => (int64[] y) {
                 y = NonZero(x)
               })")
      .given({"int32[3, 4, 37] in [0, 1]"})
      .matches_reference()
      .given({"int32[9, 9, 1] in [0, 1]"})
      .matches_reference()
      .given({"int32[2, 2, 2] in [0, 0]"})
      .matches_reference();
}
