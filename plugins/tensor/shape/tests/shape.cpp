#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Shape and Size are arithmetic on dims") {
  Model(15, R"(g (float[b, 3, n] x) => (int64[] all, int64[] tail, int64[] none, int64[] size) {
                 all = Shape<start = -9, end = 9>(x)
                 tail = Shape<start = -2>(x)
                 none = Shape<start = 2, end = 1>(x)
                 size = Size(x)
               })")
      .omits("shape_of(")
      .emits("3 * b * n")
      .given({"float[2, 3, 5]"})
      .gives({"int64[3] {2, 3, 5}", "int64[2] {3, 5}", "int64[0] {}", "int64 {30}"});
}

TEST_CASE("Shape and Size work on an unknown rank") {
  Model(15, R"(g (float x, int64[rank] dims) => (int64[] all, int64[] head, int64[] size) {
                 y = Expand(x, dims)
                 all = Shape(y)
                 head = Shape<end = -1>(y)
                 size = Size(y)
               })")
      .given({"float {1}", "int64[3] {2, 0, 4}"})
      .gives({"int64[3] {2, 0, 4}", "int64[2] {2, 0}", "int64 {0}"})
      .given({"float {1}", "int64[0] {}"})
      .gives({"int64[0] {}", "int64[0] {}", "int64 {1}"});
}

TEST_CASE("Shape clamps the most extreme bounds") {
  Model(15, R"(g (float[n, 0] x) => (int64[] y) {
                 y = Shape<start = -9223372036854775808, end = 9223372036854775807>(x)
               })")
      .given({"float[3, 0] {}"})
      .gives({"int64[2] {3, 0}"});
}

TEST_CASE("Shape and Size refuse a sequence, and an attribute of the wrong kind") {
  Model(15, "g (seq(float[]) s) => (int64[] y) { y = Shape(s) }").refused("seq");
  Model(15, "g (seq(float[]) s) => (int64[] y) { y = Size(s) }").refused("seq");
  Model(15, "g (float[2] x) => (int64[] y) { y = Shape<start = 0.5>(x) }").refused("start");
}
