#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("CumSum runs in both directions along an axis that arrives at run time") {
  Model model(14,
              R"(g (float[a, b, c] x, int32 axis) => (float[] p, float[] q, float[] r, float[] s) {
                       p = CumSum(x, axis)
                       q = CumSum<exclusive = 1>(x, axis)
                       r = CumSum<reverse = 1>(x, axis)
                       s = CumSum<exclusive = 1, reverse = 1>(x, axis)
                     })");
  for (const char* axis : {"int32 {0}", "int32 {1}", "int32 {-1}"}) {
    model.given({"float[3, 20, 37]", axis}).matches_reference();
    model.given({"float[1, 0, 2] {}", axis}).matches_reference();
  }
  model.given({"float[1, 1, 1]", "int32 {3}"}).fails("axis 3 is out of range");
}

TEST_CASE("Running integers wrap, and running halves are kept in float") {
  Model(26, R"(g (int32[3] x, float16[3] h) => (int32[] sum, int32[] product, float16[] halves)
               <int64 axis = {0}> {
                 sum = CumSum(x, axis)
                 product = CumProd<exclusive = 1, reverse = 1>(x, axis)
                 halves = CumSum(h, axis)
               })")
      .given({"int32[3] {2147483647, 2, -3}", "float16[3] {2048, 1, 1}"})
      .gives_exactly({"int32[3] {2147483647, -2147483647, 2147483646}", "int32[3] {-6, -3, 1}",
                      "float16[3] {2048, 2048, 2050}"});
}

TEST_CASE("Running sums and products of a shape fold") {
  Model(26, R"(g (float[n, 3, m] x) => (int64[] ends, int64[] strides) <int64 axis = {0}> {
                 shape = Shape(x)
                 ends = CumSum(shape, axis)
                 strides = CumProd<exclusive = 1, reverse = 1>(shape, axis)
               })")
      .omits("cumulative_")
      .given({"float[2, 3, 4]"})
      .gives({"int64[3] {2, 5, 9}", "int64[3] {12, 4, 1}"});
}

TEST_CASE("CumSum needs one axis that fits") {
  Model(14, "g (float[2] x) => (float[] y) <int64 a = {1}> { y = CumSum(x, a) }").refused("axis");
  Model(14, "g (float[2] x, int64[2] a) => (float[] y) { y = CumSum(x, a) }")
      .refused("one element");
}

TEST_CASE("Many short lines accumulate side by side") {
  Model(14, R"(g (float[m, n] x) => (float[] y, float[] z) <int64 axis = {1}> {
                 y = CumSum(x, axis)
                 z = CumSum<exclusive = 1, reverse = 1>(x, axis)
               })")
      .given({"float[70, 3]"})
      .matches_reference()
      .given({"float[70, 1]"})
      .matches_reference();
}

TEST_CASE("LogCumSumExp neither overflows nor loses infinities") {
  Model(29, "g (float[a, b] x) => (float[] y) { y = LogCumSumExp<axis = -1>(x) }")
      .given({"float[3, 50] in [-200, 200]"})
      .matches_reference()
      .given({"float[2, 3] {-inf, -inf, 1000, 1, inf, inf}"})
      .gives({"float[2, 3] {-inf, -inf, 1000, 1, inf, inf}"});
}
