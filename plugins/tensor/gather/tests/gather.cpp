#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Gather takes indices of any shape, which may count from the end") {
  Model(13, R"(g (float[a, b] x, int64[m, n] i) => (float[] rows, float[] columns) {
                 rows = Gather(x, i)
                 columns = Gather<axis = -1>(x, i)
               })")
      .infers({"float[m, n, b]", "float[a, m, n]"})
      .given({"float[2, 2] {1, 2, 3, 4}", "int64[1, 2] {-1, 0}"})
      .gives({"float[1, 2, 2] {3, 4, 1, 2}", "float[2, 1, 2] {2, 1, 4, 3}"})
      .given({"float[2, 2]", "int64[0, 2] {}"})
      .gives({"float[0, 2, 2] {}", "float[2, 0, 2] {}"})
      .given({"float[50, 70]", "int64[9, 11] in [-50, 49]"})
      .matches_reference()
      .given({"float[2, 2]", "int64[1, 1] {2}"})
      .fails("index 2 is out of range for size 2")
      .given({"float[2, 2]", "int64[1, 1] {-9223372036854775808}"})
      .fails("out of range");
}

TEST_CASE("Gather with a scalar index drops the axis") {
  Model(13, R"(g (string[a, 2] x, int32 i) => (string[] row, string[] column, string[] given)
               <int64 last = {-1}> {
                 row = Gather(x, last)
                 column = Gather<axis = 1>(x, last)
                 given = Gather(x, i)
               })")
      .emits(", -1, {.axis = 1})")
      .given({R"(string[2, 2] {"a", "b", "c", "d"})", "int32 {0}"})
      .gives({R"(string[2] {"c", "d"})", R"(string[2] {"b", "d"})", R"(string[2] {"a", "b"})"})
      .given({"string[0, 2] {}", "int32 {0}"})
      .fails("out of range");
}

TEST_CASE("Gather on a shape is arithmetic if the index is known") {
  Model(13, R"(g (float[b, 3, n] x) => (int64[] y, int64[] z)
               <int64 last = {-1}, int32[2] two = {1, 0}> {
                 shape = Shape(x)
                 y = Gather(shape, last)
                 z = Gather(shape, two)
               })")
      .omits("gather(")
      .given({"float[2, 3, 5]"})
      .gives({"int64 {5}", "int64[2] {3, 2}"});
}

TEST_CASE("Gather on a shape still works if the index is not known") {
  Model(13, R"(g (float[b, 3, n] x, int64[k] i) => (int64[] y) {
                 shape = Shape(x)
                 y = Gather(shape, i)
               })")
      .given({"float[2, 3, 5]", "int64[3] {-1, 0, 1}"})
      .gives({"int64[3] {5, 2, 3}"});
}

TEST_CASE("Gather refuses an axis that is not there") {
  Model(13, "g (float[2] x, int64 i) => (float[] y) { y = Gather<axis = 1>(x, i) }")
      .refused("the axis is 1");
}

TEST_CASE("Gather with one known index keeps the leading axes of size 1") {
  Model(13, "g (float[n, 2, 2] x) => (float[] y) <int64 i = {1}> { y = Gather<axis = 1>(x, i) }")
      .given({"float[1, 2, 2] {1, 2, 3, 4}"})
      .gives({"float[1, 2] {3, 4}"});
}

TEST_CASE("Compress takes a condition that may be short") {
  Model(11, R"(g (float[2, 3] x, bool[n] c) => (float[] y, float[] flat) {
                 y = Compress<axis = -1>(x, c)
                 flat = Compress(x, c)
               })")
      .given({"float[2, 3] {1, 2, 3, 4, 5, 6}", "bool[2] {0, 1}"})
      .gives({"float[2, 1] {2, 5}", "float[1] {2}"})
      .given({"float[2, 3]", "bool[4] {0, 0, 0, 1}"})
      .fails("out of range");
}

TEST_CASE("Gather takes few entries of many blocks, and many of few") {
  Model(13, R"(g (float[a, b, c] x, int64[n] i) => (float[] y) {
                 y = Gather<axis = 1>(x, i)
               })")
      .given({"float[600, 4, 1]", "int64[3] {2, -1, 0}"})
      .matches_reference()
      .given({"float[600, 4, 3]", "int64[2] {3, 1}"})
      .matches_reference()
      .given({"float[3, 50, 1]", "int64[90] in [0, 49]"})
      .matches_reference()
      .given({"float[3, 50, 5]", "int64[90] in [-50, 49]"})
      .matches_reference()
      .given({"float[1, 4, 1]", "int64[2] {0, 4}"})
      .fails("out of range");
}
